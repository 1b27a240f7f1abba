import static org.junit.jupiter.api.Assertions.*;

import java.io.*;
import java.net.Socket;
import org.junit.jupiter.api.*;
import org.junit.jupiter.api.extension.RegisterExtension;

// Debian has no Redis client for Java, so this speaks to the server by hand.
class ExtensionTest {
    @RegisterExtension static final Understudy understudy = new Understudy();

    static String send(String command) throws IOException {
        try (var socket = new Socket(understudy.uri().getHost(), understudy.uri().getPort())) {
            socket.getOutputStream().write((command + "\r\n").getBytes());
            return new BufferedReader(new InputStreamReader(socket.getInputStream())).readLine();
        }
    }

    @BeforeAll static void seed() throws IOException {
        send("SET seeded 1 EX 3600");
    }

    @RepeatedTest(2) void eachTestIsUndone() throws IOException {
        assertEquals(":2", send("INCR seeded"));
        assertEquals("OK", understudy.test("CLOCK", "ADVANCE", 3_600_000));
        assertEquals(":0", send("EXISTS seeded"));
        understudy.test("OUTAGE");
    }

    @RepeatedTest(2) void aTestThatKillsEveryClientIsUndone() throws IOException {
        assertEquals(":2", send("INCR seeded"));
        send("CLIENT KILL TYPE normal");
    }

    @Test void controlsWorkAfterARestartOrAnError() throws IOException {
        understudy.test("RESTART");
        var error = assertThrows(IOException.class, () -> understudy.test("RESTORE", "é"));
        assertTrue(error.getMessage().contains("no snapshot"), error.getMessage());
        assertThrows(IOException.class, () -> understudy.test("SHOW"));
        assertTrue(Long.parseLong(understudy.test("CLOCK")) > 0);
    }

    @Nested class Inner {
        @Test void sharesTheServer() throws IOException {
            assertEquals(":2", send("INCR seeded"));
        }
    }
}
