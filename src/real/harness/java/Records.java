// The records that come in and go out. ../record.rs gives their form.

class BadPlan extends RuntimeException {
    BadPlan(String format, Object... values) { super(format.formatted(values)); }
}

/** One line of the plan. Each field is taken once, and `finish` refuses the rest. */
class PlanRecord {
    // A number of this many digits that is too large for a long wraps to below zero.
    static final int MOST_DIGITS = 19;

    final String name;
    final Map<String, String> fields = new LinkedHashMap<>();

    PlanRecord(String line) {
        String[] words = line.split(" ", -1);
        name = words[0];
        for (int place = 1; place < words.length; place++) {
            String[] parts = words[place].split("=", 2);
            if (parts.length < 2) throw new BadPlan("`%s` is not of the form field=value", words[place]);
            if (fields.put(parts[0], parts[1]) != null) throw new BadPlan("repeated field `%s`", parts[0]);
        }
    }

    int integer(String field) { return take(field, Integer::valueOf); }

    double decimal(String field) { return take(field, Double::valueOf); }

    boolean flag(String field) { return take(field, Map.of("true", true, "false", false)::get); }

    long time(String field) { return take(field, text -> text.equals("never") ? Plan.NEVER : Long.parseLong(text)); }

    /** Numbers from 0 up, between commas. By hand, since `split` and `parseLong` take seconds over a large plan. */
    long[] longs(String field) {
        byte[] text = take(field, Function.identity()).concat(",").getBytes(US_ASCII);
        long[] numbers = new long[text.length / 2];
        long number = 0;
        int count = 0, digits = 0;
        for (byte c : text) {
            if (c >= '0' && c <= '9') {
                number = 10 * number + (c - '0');
                digits++;
            } else if (c == ',' && digits > 0 && digits <= MOST_DIGITS && number >= 0) {
                numbers[count++] = number;
                number = digits = 0;
            } else {
                throw new BadPlan("item %s of `%s` is not a number from 0 up", count + 1, field);
            }
        }
        return Arrays.copyOf(numbers, count);
    }

    <T extends Enum<T>> T choice(String field, T[] choices) {
        String text = take(field, Function.identity());
        for (T choice : choices) {
            if (spelling(choice).equals(text)) return choice;
        }
        throw new BadPlan("unknown %s %s `%s`", name, field, text);
    }

    void finish() {
        for (String field : fields.keySet()) throw new BadPlan("unknown field `%s` in `%s`", field, name);
    }

    /** `parse` refuses a text by returning null, or as the parsers of numbers do. */
    <T> T take(String field, Function<String, T> parse) {
        String text = fields.remove(field);
        if (text == null) throw new BadPlan("`%s` lacks the field `%s`", name, field);
        T value;
        try {
            value = parse.apply(text);
        } catch (NumberFormatException error) {
            value = null;
        }
        if (value == null) throw new BadPlan("`%s` cannot be `%s`", field, text);
        return value;
    }

    /** SYNC_WAIT is sync_wait. */
    static String spelling(Enum<?> value) { return value.name().toLowerCase(Locale.ROOT); }
}

/** One line of output. ../event.rs lists the names and fields. */
class FeedRecord {
    static final String MARK = "@harness ";
    // Linux keeps a write of this size to a pipe in one piece, so nothing that the JVM prints can split a record.
    static final int ATOMIC_WRITE = 4096;
    // It empties its buffer before a write that would not fit, so it never splits a record either.
    static final PrintStream output =
        new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), ATOMIC_WRITE));

    // Not `+`, whose first use at each place links code, and would hold up the run.
    final StringBuilder line = new StringBuilder(128);

    private FeedRecord(String mark, String name) { line.append(mark).append(name); }

    FeedRecord(String name, long time) {
        this(MARK, name);
        with("at", time);
    }

    static void printVersion() { new FeedRecord(MARK, "feed").with("version", Plan.VERSION).print(); }

    /** For ../relay.rs, and at once. */
    static void request(int port, long key, long timeout) {
        new FeedRecord("@relay ", "request").with("port", port).with("key", key).with("timeout", timeout).print();
        flush();
    }

    static void flush() { output.flush(); }

    FeedRecord with(String field, long value) {
        line.append(' ').append(field).append('=').append(value);
        return this;
    }

    FeedRecord with(String field, Enum<?> value) {
        line.append(' ').append(field).append('=').append(PlanRecord.spelling(value));
        return this;
    }

    void print() { output.writeBytes(line.append('\n').toString().getBytes(US_ASCII)); }
}
