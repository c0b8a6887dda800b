import java.util.Map;

final class Fares {
    record Stop(int zone) {}

    private static final Map<String, Stop> STOPS =
            Map.of("dock", new Stop(1), "mill", new Stop(2), "farm", new Stop(4));

    static String quote(String ride) {
        String[] names = ride.split("-");
        if (names.length != 2) {
            return "no such ride";
        }
        Stop from = STOPS.get(names[0]);
        Stop to = STOPS.get(names[1]);
        int zones = Math.abs(from.zone() - to.zone()) + 1;
        return zones * 80 + " cents";
    }
}
