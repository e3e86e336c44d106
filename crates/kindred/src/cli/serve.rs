//! `kindred simulate --serve`

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpListener;

use kindred::live::{Player, System, requested_features};
use kindred::{Diagnostic, Family};
use kindred_model::Model;

use super::status::written;
use super::{Context, Outcome, Status};

const MAX_LINE_BYTES: u64 = 16 << 20;

/// Plays one product after another, as resets name them.
fn converse(
    (family, model): (&Family, &Model),
    mut product: Vec<bool>,
    input: &mut dyn BufRead,
    output: impl Write,
    context: &Context,
) -> Result<io::Result<()>, Diagnostic> {
    let (mut output, mut line, mut is_pending) = (BufWriter::new(output), Vec::new(), false);
    loop {
        let system = System::new(model, product.clone())?;
        let mut player = Player::new(&system, context.options.seed, &context.budget);
        while system.product == product {
            if !std::mem::take(&mut is_pending) {
                line.clear();
                match input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
                    Ok(1..) => {}
                    ended => return Ok(ended.map(drop)),
                }
            }
            let text = String::from_utf8_lossy(&line);
            // A tester whose model has no features names none, and --products then decides.
            if let Some(features) = requested_features(&text).filter(|_| context.options.products.is_none()) {
                product = family.values_of(&features);
            }
            is_pending = system.product != product;
            if !is_pending && !text.trim().is_empty() {
                let answered =
                    player.answer(&text, &mut |reply| writeln!(output, "{reply}")).and_then(|()| output.flush());
                if answered.is_err() {
                    return Ok(answered);
                }
            }
        }
    }
}

/// With an address, it serves one tester after another there.
pub fn serve(family: &Family, address: Option<&str>, context: &Context) -> Outcome {
    context.quit_on_interrupt();
    let (model, space) = (family.written_model()?, family.space(&context.budget)?);
    let product = space.first_element(&space.all()).unwrap_or_default();
    kindred::with_deep_stack(|| {
        System::new(&model, product.clone())?;
        let Some(address) = address else {
            return written(converse(
                (family, &model),
                product,
                &mut io::stdin().lock(),
                io::stdout().lock(),
                context,
            )?);
        };
        let failure = |error| {
            Diagnostic::error(format!("cannot listen on {address}: {error}"))
                .help("give a free port, as in 127.0.0.1:7890")
        };
        let listener = TcpListener::bind(address).map_err(failure)?;
        context.remark(&format!("Listening on {}", listener.local_addr().map_err(failure)?));
        for socket in listener.incoming() {
            let socket = socket.and_then(|socket| socket.set_nodelay(true).map(|()| socket)).map_err(failure)?;
            // A tester that goes away is no fault.
            converse((family, &model), product.clone(), &mut BufReader::new(&socket), &socket, context)?.ok();
        }
        Ok(())
    })?;
    Ok(Status::Fine)
}
