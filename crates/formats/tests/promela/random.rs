//! Random families against their projections, and the reference checker's two views of a run against each other.

use kindred_model::{LocationId, Model, Requirement};
use kindred_reference::random::{Knobs, Sample};
use kindred_reference::{Fairness, Move, NotARun, Reference, Run, Verdict};

use crate::{explore, read, try_formula};

#[test]
fn a_product_and_its_projection_have_the_same_verdicts() {
    let (mut rng, mut compared) = (fastrand::Rng::with_seed(1), 0);
    for seed in 0..300 {
        let sample = Sample::new(seed, &if seed % 3 == 0 { Knobs::for_reductions() } else { Knobs::default() });
        let family = read(&format!("{}ltl {{ {} }}", sample.promela, sample.formula(&mut rng, true)));
        let product = rng.choice(&sample.products).unwrap();
        let single = read(&family.project(product));
        let verdicts = |model: &Model, product: &[bool]| {
            let reference = Reference::explore(model, product, 1_000)?;
            let stored = model.properties.iter().map(|property| &property.requirement);
            let all = stored.chain([&Requirement::Assertions, &Requirement::NoDeadlock, &Requirement::Progress]);
            Some(Vec::from_iter(all.map(|requirement| reference.check(requirement, Fairness::None))))
        };
        if let Some((direct, projected)) = verdicts(&family.model, product).zip(verdicts(&single.model, &[])) {
            assert_eq!(direct, projected, "seed {seed}, {product:?}\n{}", sample.promela);
            compared += 1;
        }
    }
    assert!(compared > 200, "only {compared} were small enough");
}

/// The steps of process 0 through these locations, by the first edge of each.
fn steps(locations: impl IntoIterator<Item = usize>) -> Vec<Vec<Move>> {
    locations.into_iter().map(|at| vec![Move { process: 0, location: LocationId::new(at), edge: 0 }]).collect()
}

#[test]
fn the_tableau_agrees_with_evaluation_on_the_only_run() {
    let mut rng = fastrand::Rng::with_seed(1);
    let sample =
        Sample { atoms: ["x == 0", "x == 1", "x < 2"].map(String::from).into(), ..Sample::new(0, &Knobs::default()) };
    for _ in 0..1_000 {
        let values: Vec<_> = (0..rng.usize(1..6)).map(|_| rng.u8(..3)).collect();
        let (body, start) =
            (values.iter().enumerate().map(|(n, x)| format!("L{n}: x = {x};")), rng.usize(..values.len()));
        let mut promela = read(&format!("byte x; init {{ {} goto L{start} }}", String::from_iter(body)));
        let text = sample.formula(&mut rng, true);
        let formula = try_formula(&mut promela, &text).unwrap();
        let lasso = steps((0..values.len()).chain(start..values.len()));
        let is_violated = explore(&promela.model, &[]).check_ltl(&formula, Fairness::None) == Verdict::Violated;
        let violates = |steps, start| Run::replay(&promela.model, &[], steps, start).unwrap().violates(&formula);
        assert_eq!(violates(&lasso, Some(values.len())), is_violated, "{text} on {values:?} from {start}");
        assert!(is_violated || !violates(&lasso, None), "{text} on {values:?}");
    }
}

#[test]
fn only_a_run_is_replayed() {
    let model = read("byte x; init { atomic { x = 1; x = 2 }; assert(x == 1); x == 3 }").model;
    let replay = |steps: &[Vec<Move>], start| Run::replay(&model, &[], steps, start);
    let whole = [steps(0..2).concat(), steps(2..3).concat()];
    let run = replay(&whole, Some(2)).unwrap();
    assert!(run.fails && run.ends_in_deadlock && run.is_fair() && !run.ends_in_fault);
    assert_eq!(replay(&steps(0..2), None).err(), Some(NotARun::Unfinished { step: 0 }));
    assert_eq!(replay(&[steps(0..3).concat()], None).err(), Some(NotARun::Impossible { step: 0, position: 2 }));
    assert_eq!(replay(&whole, Some(1)).err(), Some(NotARun::LoopDoesNotClose));
    assert_eq!(replay(&whole[..1], Some(1)).err(), Some(NotARun::Unfinished { step: 1 }));
}

#[test]
fn an_endless_block_is_a_fair_loop_or_a_fault() {
    let with =
        |block| read(&format!("bit x; init {{ {block} {{ do :: x++ od }} }} active proctype q() {{ x = 1 }}")).model;
    let (atomic, d_step) = (with("atomic"), with("d_step"));
    assert!(explore(&atomic, &[]).can_stay_atomic() && explore(&d_step, &[]).can_fault());
    let endless = [steps([0, 1, 1]).concat()];
    assert!(Run::replay(&atomic, &[], &endless, Some(0)).unwrap().is_fair());
    assert!(Run::replay(&d_step, &[], &endless, None).unwrap().ends_in_fault);
}
