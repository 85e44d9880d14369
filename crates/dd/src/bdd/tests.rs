use super::*;

/// The truth table of a function of six variables.
fn table(manager: &Manager, function: &Bdd) -> u64 {
    manager.fold(function, [0, !0], |variable, low, high| {
        low & !column(variable) | high & column(variable)
    })
}

fn column(variable: u32) -> u64 {
    (0..64).filter(|row| row >> variable & 1 == 1).fold(0, |rows, row| rows | 1 << row)
}

fn forget(rows: u64, variable: u32) -> u64 {
    let either = (rows | rows >> (1 << variable)) & !column(variable);
    either | either << (1 << variable)
}

#[test]
fn operations_agree_with_truth_tables_across_reorderings() {
    let mut random = fastrand::Rng::with_seed(1);
    let manager = &mut Manager::new(&[2, 1, 1, 1, 1], Budget::unlimited()).unwrap();
    let mut pool: Vec<(Bdd, u64)> = vec![(true.into(), !0); 24];
    for round in 0..20_000 {
        let [(left, a), (right, b)] = [0; 2].map(|_| pool[random.usize(..24)].clone());
        let variable = random.u32(..6);
        let set = manager.set([variable]);
        let (result, expected) = match random.u8(..8) {
            0 => (set, column(variable)),
            1 => (manager.and(&left, &right.not()).unwrap(), a & !b),
            2 => (manager.or(&left, &right).unwrap(), a | b),
            3 | 4 => (manager.equal(&left, &right).unwrap(), !(a ^ b)),
            5 => (manager.and_exists(&left, &right, &set).unwrap(), forget(a & b, variable)),
            6 => {
                let result = manager.restrict(&left, &right).unwrap();
                let rows = table(manager, &result);
                assert_eq!(rows & b, a & b);
                (result, rows)
            }
            _ => {
                let [first, second] = [0, 1].map(|variable| manager.set([variable]));
                let without = manager.exists(&left, &second).unwrap();
                let shifted = manager.shift(&without, &first, true).unwrap();
                assert_eq!(manager.shift(&shifted, &second, false).unwrap(), without);
                (shifted, forget(forget(a, 1) & !(column(0) ^ column(1)), 0))
            }
        };
        pool[random.usize(..24)] = (result.clone(), expected);
        if round % 50 == 0 {
            manager.collect();
            manager.sift(u64::MAX).unwrap();
        }
        for (function, rows) in &pool {
            assert_eq!((table(manager, function), *function == result), (*rows, *rows == expected));
        }
        let row = |values: Vec<bool>| values.iter().rfold(0, |row, &bit| 2 * row + u32::from(bit));
        assert!(
            manager
                .example(&result)
                .map_or(expected == 0, |values| expected >> row(values) & 1 == 1)
        );
    }
}

#[test]
fn a_bad_order_is_mended_while_a_function_is_built() {
    let manager = &mut Manager::new(&[1; 80], Budget::unlimited()).unwrap();
    let mut same = Bdd::from(true);
    for bit in 0..40 {
        let [left, right] = [bit, bit + 40].map(|variable| manager.set([variable]));
        let pair = manager.equal(&left, &right).unwrap();
        same = manager.and(&same, &pair).unwrap();
    }
    assert!(manager.size(&same) < 1 << 20);
    assert_eq!(manager.support(&same).len(), 80);
}
