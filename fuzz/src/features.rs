//! Feature models.

use kindred::{Error, FeatureFormat, ProductLine, Sources};

use crate::brief;

/// What is written in another format must read back with as many products.
pub fn model(sources: &mut Sources, text: &str, format: FeatureFormat) -> Result<(), Error> {
    let file = sources.add("input", text);
    let line = ProductLine::new(format.parse(sources, file)?, None)?;
    let products = line.count(&brief())?;
    for format in FeatureFormat::ALL {
        let Ok(written) = format.write(line.model()) else { continue };
        let file = sources.add("copy", &written);
        let copy = format.parse(sources, file).and_then(|model| ProductLine::new(model, None));
        let copy = copy.unwrap_or_else(|error| panic!("as {format}: {error}\n{written}"));
        assert_eq!(copy.count(&brief())?, products, "as {format}:\n{written}");
    }
    Ok(())
}
