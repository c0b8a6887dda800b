import java.util.Map;
import java.util.TreeMap;

/** Adds up a stock list, whose lines read "bolts, 40". */
final class Stock {
    static final class StockException extends Exception {
        StockException(String message) {
            super(message);
        }
    }

    private final Map<String, Long> totals = new TreeMap<>();

    void add(String line) throws StockException {
        String[] fields = line.split(",");
        if (fields.length != 2) {
            throw new StockException("A line needs a name and a count");
        }
        int count = Integer.parseInt(fields[1].trim());
        totals.put(fields[0].trim(), totals.getOrDefault(fields[0].trim(), 0L) + count);
    }

    @Override
    public String toString() {
        return totals.toString();
    }
}
