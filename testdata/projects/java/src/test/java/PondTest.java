public class PondTest {
    public static void main(String[] args) {
        if (Pond.legs(3) != 6) {
            throw new AssertionError("got " + Pond.legs(3) + ", want 6");
        }
    }
}
