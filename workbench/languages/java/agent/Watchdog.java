package workbench;

import java.io.IOException;

/** The rewritten code times itself out. A run that is stuck in other code, such as the JDK's, is ended from here. */
final class Watchdog extends Thread {
    private static final int LOOK_MS = 100;
    private final Thread watched = Thread.currentThread();

    Watchdog() {
        setDaemon(true);
    }

    @Override
    public void run() {
        try {
            while (!Notes.isStuck()) {
                sleep(LOOK_MS);
            }
            Notes.timedOut = new Notes.WorkbenchTimeout();
            Notes.timedOut.setStackTrace(watched.getStackTrace());
            Agent.abandon();
        } catch (InterruptedException | IOException error) {
            error.printStackTrace();
        }
    }
}
