class Pond {
    static int legs(int ducks) {
        return 2 * ducks;
    }
}
