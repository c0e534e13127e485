import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class PondTest {
    @Test
    public void aDuckHasTwoLegs() {
        assertEquals(6, Pond.legs(3));
    }
}
