pub fn legs(ducks: u32) -> u32 {
    2 * ducks
}

#[test]
fn counts_legs() {
    assert_eq!(legs(3), 6);
}
