package workbench;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.jar.JarFile;

/** Loads the rewritten classes in place of the built ones, and calls main again for each of the runner's orders. */
public final class Agent implements ClassFileTransformer {
    private static final class Leaving extends Error {}

    private static final String ORDERS = "/proc/self/fd/198", REPLIES = "/proc/self/fd/199"; // see runtime/native/shared.h
    private static final int COLD_RUNS = 3, FRAMES = 64;
    private static final String[] OVERLAYS = System.getenv("WB_OVERLAY").split(":");
    private static final Map<Integer, StackTraceElement[]> EXHAUSTED = new HashMap<>();
    private static boolean serving;
    private static FileOutputStream replies;
    private static Integer status;

    public static void premain(String options, Instrumentation jvm) throws Exception {
        Notes.start(true);
        new Watchdog().start();
        jvm.addTransformer(new Agent());
        String[] words = System.getProperty("sun.java.command", "").split(" ");
        if (System.getenv("WB_SERVE") != null && rewritten(mainClass(words[0]).replace('.', '/')) != null) {
            serve(mainClass(words[0]), Arrays.copyOfRange(words, 1, words.length));
        }
        Runtime.getRuntime().addShutdownHook(new Thread() {
            @Override
            public void run() {
                try {
                    end(null);
                } catch (IOException error) {
                    error.printStackTrace();
                }
            }
        });
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] built) {
        try {
            File file = loader == null || name == null ? null : rewritten(name);
            return file == null ? null : Files.readAllBytes(file.toPath());
        } catch (IOException error) {
            return null;
        }
    }

    /** Stands in for System.exit. */
    public static void exit(int code) {
        if (!serving) {
            System.exit(code);
        }
        status = status == null ? code : status;
        throw new Leaving();
    }

    /** A thread cannot be stopped, so the JVM ends with the run. */
    static void abandon() throws IOException {
        end(null);
        if (serving) {
            replies.write(new byte[] {0, 1, 0, 0});
        }
        Runtime.getRuntime().halt(1);
    }

    private static File rewritten(String name) {
        for (String folder : OVERLAYS) {
            File file = new File(folder, name.concat(".class"));
            if (file.isFile()) {
                return file;
            }
        }
        return null;
    }

    private static String mainClass(String word) throws IOException {
        if (!word.endsWith(".jar")) {
            return word;
        }
        try (JarFile jar = new JarFile(word)) {
            return jar.getManifest().getMainAttributes().getValue("Main-Class");
        }
    }

    /** Since Java 25 it need not be public or static, and may take no arguments. */
    private static Method mainOf(Class<?> owner) throws NoSuchMethodException {
        for (Class<?>[] parameters : new Class<?>[][] {{String[].class}, {}}) {
            for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
                for (Method method : type.getDeclaredMethods()) {
                    if (method.getName().equals("main") && Arrays.equals(method.getParameterTypes(), parameters)) {
                        return method;
                    }
                }
            }
        }
        throw new NoSuchMethodException(owner.getName() + ".main");
    }

    private static void call(Class<?> owner, Method main, String[] arguments) throws ReflectiveOperationException {
        Object instance = null;
        if (!Modifier.isStatic(main.getModifiers())) {
            Constructor<?> constructor = owner.getDeclaredConstructor();
            constructor.setAccessible(true);
            instance = constructor.newInstance();
        }
        if (main.getParameterCount() == 0) {
            main.invoke(instance);
        } else {
            main.invoke(instance, (Object) arguments);
        }
    }

    private static void serve(String name, String[] arguments) throws Exception {
        Class<?> owner = Class.forName(name, false, ClassLoader.getSystemClassLoader());
        Method main = mainOf(owner);
        main.setAccessible(true);
        serving = true;
        replies = new FileOutputStream(REPLIES);
        try (FileInputStream orders = new FileInputStream(ORDERS)) {
            replies.write(new byte[4]);
            for (int runs = 0; orders.read(new byte[4]) == 4; runs++) {
                Throwable thrown = null;
                status = null;
                Notes.start(runs < COLD_RUNS);
                try (FileInputStream input = new FileInputStream("/proc/self/fd/0")) {
                    System.setIn(input);
                    call(owner, main, arguments.clone());
                } catch (InvocationTargetException error) {
                    thrown = status == null ? error.getCause() : null;
                } catch (LinkageError error) {
                    thrown = error;
                }
                end(thrown);
                int code = status != null ? status : thrown != null || Notes.timedOut != null ? 1 : 0;
                replies.write(new byte[] {0, (byte) code, 0, 0});
            }
        }
        Runtime.getRuntime().halt(0);
    }

    /** A JVM has stacks for only its first few OutOfMemoryErrors. Later ones get that of one from the same block. */
    private static StackTraceElement[] framesOf(Throwable error) {
        StackTraceElement[] frames = error.getStackTrace();
        if (!(error instanceof OutOfMemoryError) || !serving) {
            return frames;
        }
        if (frames.length > 0) {
            EXHAUSTED.put(Notes.last, frames);
        } else if (!EXHAUSTED.containsKey(Notes.last)) {
            Runtime.getRuntime().halt(0); // the runner repeats the run in a new JVM
        }
        return EXHAUSTED.get(Notes.last);
    }

    private static void end(Throwable thrown) throws IOException {
        Throwable error = Notes.timedOut != null ? Notes.timedOut : thrown;
        StringBuilder text = new StringBuilder();
        for (int depth = 0; error != null && depth < 8; error = error.getCause(), depth++) {
            text.append(depth == 0 ? "\nException in thread \"main\" " : "Caused by: ").append(error).append('\n');
            StackTraceElement[] frames = framesOf(error);
            for (int at = 0; at < Math.min(frames.length, FRAMES); at++) {
                text.append("\tat ").append(frames[at]).append('\n');
            }
        }
        System.out.flush();
        System.err.print(text);
        Notes.write();
    }
}
