package workbench;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Keeps a run's coverage, probed values and time. managed/notes.py reads what it writes. */
public final class Notes {
    static final class WorkbenchTimeout extends Error {}

    private static final int SLOT_BITS = 17, FIRST_HITS = 4, KEPT_HITS = 16, TEXT = 240, WANT_PROBES = 4;
    // A run that has done little is slow for another reason, such as loading classes, and gets longer.
    private static final int BUSY_TICKS = 50_000, IDLE_MS = 2000, COLD_MS = 1000;
    private static final int STUCK_MS = 2400; // before the runner gives up, at AGENT_GRACE_MS
    private static final String FOLDER = System.getenv("WB_FOLDER");
    private static final int[] edges = new int[1 << SLOT_BITS], counts = new int[1 << SLOT_BITS];
    private static final int[] order = new int[1 << SLOT_BITS - 1], hitCounts = new int[512];
    private static final Map<Integer, List<Long>> kept = new HashMap<>();
    private static final Map<Long, StringBuilder> rows = new TreeMap<>();
    private static int reached;
    private static long ticks, clock, deadline;
    private static volatile long stuckAt;
    private static StringBuilder row;
    static WorkbenchTimeout timedOut;
    static int last; // edge
    public static boolean probing;

    static synchronized void start(boolean cold) throws IOException {
        try (RandomAccessFile shared = new RandomAccessFile(FOLDER + "/shared", "r")) {
            probing = (Integer.reverseBytes(shared.readInt()) & WANT_PROBES) != 0;
            long end = System.currentTimeMillis() + Integer.reverseBytes(shared.readInt());
            deadline = end + (cold ? COLD_MS : 0);
            stuckAt = end + STUCK_MS;
        }
        for (; reached > 0; reached--) {
            edges[order[reached - 1]] = counts[order[reached - 1]] = 0;
        }
        java.util.Arrays.fill(hitCounts, 0);
        kept.clear();
        rows.clear();
        ticks = 0;
        timedOut = null;
    }

    static boolean isStuck() {
        return System.currentTimeMillis() > stuckAt;
    }

    static synchronized void write() throws IOException {
        stuckAt = Long.MAX_VALUE;
        StringBuilder text = new StringBuilder("E");
        for (int at = 0; at < reached; at++) {
            text.append(' ').append(edges[order[at]]).append(' ').append(counts[order[at]]);
        }
        for (StringBuilder one : rows.values()) {
            text.append('\n').append(one).append(']');
        }
        try (FileOutputStream notes = new FileOutputStream(FOLDER + "/notes", true)) {
            notes.write(text.append('\n').toString().getBytes(StandardCharsets.ISO_8859_1));
        }
    }

    public static void edge(int edge) {
        int slot = edge * 0x9E3779B1 >>> 32 - SLOT_BITS;
        while (edges[slot] != edge && edges[slot] != 0) {
            slot = slot + 1 & edges.length - 1;
        }
        if (edges[slot] == 0 && reached < order.length) {
            edges[order[reached++] = slot] = edge;
        }
        counts[slot]++;
        last = edge;
        if ((++ticks & 255) == 0 && timedOut == null
                && System.currentTimeMillis() > deadline + (ticks < BUSY_TICKS ? IDLE_MS : 0)) {
            timedOut = new WorkbenchTimeout();
        }
        if (timedOut != null) {
            throw timedOut; // again and again, in case the program catches it
        }
    }

    public static synchronized void site(int site) {
        List<Long> own = kept.get(site);
        if (own == null) {
            kept.put(site, own = new ArrayList<>());
        }
        row = new StringBuilder("V [").append(site).append(',').append(++hitCounts[site]);
        rows.put(++clock, row);
        own.add(clock);
        if (own.size() > KEPT_HITS) {
            rows.remove(own.remove(FIRST_HITS));
        }
    }

    public static synchronized void unreadable() {
        row.append(",null");
    }

    /** Only the JDK's own classes are asked for more than their name, so that none of the project's code runs. */
    public static synchronized void value(Object value) {
        boolean plain = value != null && value.getClass().getClassLoader() == null;
        if (value == null) {
            add("null", 0, "null");
        } else if (value instanceof Boolean) {
            add("bool", (Boolean) value ? 1 : 0, value.toString());
        } else if (value instanceof Character) {
            add("int", (Character) value, "");
        } else if (value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte) {
            add("int", ((Number) value).longValue(), "");
        } else if (plain && value instanceof CharSequence) {
            add(value instanceof String ? "string" : "object", ((CharSequence) value).length(), value.toString());
        } else if (value.getClass().isArray()) {
            add("sized", Array.getLength(value), value.getClass().getSimpleName());
        } else if (plain && (value instanceof Collection || value instanceof Map)) {
            int size = value instanceof Map ? ((Map<?, ?>) value).size() : ((Collection<?>) value).size();
            add("sized", size, value.getClass().getSimpleName());
        } else {
            boolean shown = value instanceof Enum || plain && (value instanceof Number || value instanceof File || value instanceof Path);
            add("object", 0, shown ? value.toString() : value.getClass().getSimpleName());
        }
    }

    private static void add(String kind, long number, String text) {
        row.append(",[\"").append(kind).append("\",").append(number).append(",\"");
        for (int at = 0; at < Math.min(text.length(), TEXT); at++) {
            char letter = text.charAt(at);
            if (letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\') {
                row.append(letter);
            } else {
                row.append("\\u").append(Integer.toHexString(0x10000 | letter).substring(1));
            }
        }
        row.append("\"]");
    }
}
