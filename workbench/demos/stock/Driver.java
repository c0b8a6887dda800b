import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints the totals of one stock list. */
public class Driver {
    public static void main(String[] args) throws Exception {
        Stock stock = new Stock();
        try {
            for (String line : Files.readAllLines(Path.of(args[0]), StandardCharsets.ISO_8859_1)) {
                stock.add(line);
            }
            System.out.println(stock);
        } catch (Stock.StockException error) {
            System.out.println("refused: " + error.getMessage());
        }
    }
}
