// Objects, exceptions, numbers and the system.
package quod.model;

class Object_ {
    public boolean equals(Object other) { return this == other; }
    public int hashCode() { return Model.hash(this); }
    public String toString() { return getClass().getName() + "@" + Integer.toHexString(hashCode()); }
    Class<?> getClass_() { return Model.classOf(this); }
    void wait_() throws InterruptedException { Thread.await(this, 0); }
    void wait_(long time) throws InterruptedException { Thread.await(this, time); }
    void notify_() { Model.wake(Thread.locked(this), false); }
    void notifyAll_() { Model.wake(Thread.locked(this), true); }

    protected Object clone() throws CloneNotSupportedException {
        if (!(this instanceof Cloneable)) throw new CloneNotSupportedException();
        int length = System.length(this);
        if (length >= 0) return Arrays.copy(this, 0, length);
        Model.step(this);
        return Model.copy(this);
    }
}

final class Class_ {
    private int number;
    boolean desiredAssertionStatus() { return true; }
    String getName() { return Model.nameOf(number); }
    String getSimpleName() { return getName().substring(Math.max(getName().lastIndexOf('.'), getName().lastIndexOf('$')) + 1); }
    public String toString() { return "class " + getName(); }
}

class Throwable_ implements java.io.Serializable {
    private final int place = Model.place();
    private final String message;
    private Throwable cause;

    Throwable_() { this(null, null); }
    Throwable_(String message) { this(message, null); }
    Throwable_(Throwable cause) { this(cause == null ? null : cause.toString(), cause); }
    Throwable_(String message, Throwable cause) { this.message = message; this.cause = cause; }
    // These are the constructors of `AssertionError`.
    Throwable_(Object detail) { this(String.valueOf(detail), detail instanceof Throwable ? (Throwable) detail : null); }
    Throwable_(boolean detail) { this("" + detail); }
    Throwable_(char detail) { this("" + detail); }
    Throwable_(int detail) { this("" + detail); }
    Throwable_(long detail) { this("" + detail); }
    Throwable_(double detail) { this("" + detail); }

    String getMessage() { return message; }
    String getLocalizedMessage() { return getMessage(); }
    Throwable getCause() { return cause; }
    Throwable initCause(Throwable cause) { this.cause = cause; return (Throwable) (Object) this; }
    void addSuppressed(Throwable other) {}
    void printStackTrace() {}
    void printStackTrace(PrintStream out) {}
    public String toString() { return getClass().getName() + (getLocalizedMessage() == null ? "" : ": " + getLocalizedMessage()); }
}

abstract class Enum_ implements Comparable<Enum<?>>, java.io.Serializable {
    private final String name;
    private final int ordinal;
    Enum_(String name, int ordinal) { this.name = name; this.ordinal = ordinal; }
    String name() { return name; }
    int ordinal() { return ordinal; }
    public int compareTo(Enum<?> other) { return ordinal - other.ordinal(); }
    public String toString() { return name; }
}

abstract class Record_ {
    static boolean equals(Object[] own, Object[] other) { return Arrays.equals(own, other); }

    static int hashCode(Object[] components) {
        int hash = 0;
        for (Object component : components) hash = 31 * hash + Objects.hashCode(component);
        return hash;
    }

    static String toString(Object[] components, Object record, String names) {
        String text = "", rest = names + ";";
        for (Object component : components) {
            text += (text.isEmpty() ? "" : ", ") + rest.substring(0, rest.indexOf(';')) + "=" + component;
            rest = rest.substring(rest.indexOf(';') + 1);
        }
        return record.getClass().getSimpleName() + "[" + text + "]";
    }
}

final class Objects {
    static boolean equals(Object left, Object right) { return left == right || left != null && left.equals(right); }
    static int hashCode(Object object) { return object == null ? 0 : object.hashCode(); }
    static int hash(Object... objects) { return Arrays.hashCode(objects); }
    static String toString(Object object) { return String.valueOf(object); }
    static boolean isNull(Object object) { return object == null; }
    static boolean nonNull(Object object) { return object != null; }
    static Object requireNonNull(Object object) { return requireNonNull(object, null); }

    static Object requireNonNull(Object object, String message) {
        if (object == null) throw new NullPointerException(message);
        return object;
    }
}

final class System {
    static final PrintStream out = (PrintStream) Model.intern(new PrintStream(1)), err = (PrintStream) Model.intern(new PrintStream(2));

    static void exit(int status) { Model.exit(); }
    static void gc() {}
    static int identityHashCode(Object object) { return object == null ? 0 : Model.hash(object); }
    static String lineSeparator() { return "\n"; }

    /** The length of an array, or else -1. */
    static int length(Object array) {
        if (array instanceof int[]) return ((int[]) array).length;
        if (array instanceof long[]) return ((long[]) array).length;
        if (array instanceof char[]) return ((char[]) array).length;
        if (array instanceof byte[]) return ((byte[]) array).length;
        if (array instanceof boolean[]) return ((boolean[]) array).length;
        if (array instanceof short[]) return ((short[]) array).length;
        if (array instanceof float[]) return ((float[]) array).length;
        if (array instanceof double[]) return ((double[]) array).length;
        if (array instanceof Object[]) return ((Object[]) array).length;
        return -1;
    }

    static void arraycopy(Object from, int source, Object to, int target, int count) {
        int[] lengths = {length(Objects.requireNonNull(from)), length(Objects.requireNonNull(to))};
        if (lengths[0] < 0 || lengths[1] < 0) throw new ArrayStoreException();
        if (source < 0 || target < 0 || count < 0 || count > lengths[0] - source || count > lengths[1] - target) throw new ArrayIndexOutOfBoundsException();
        for (int done = 0; done < count; done++) {
            int next = from == to && source < target ? count - 1 - done : done;
            move(from, source + next, to, target + next);
        }
    }

    private static void move(Object from, int source, Object to, int target) {
        if (from instanceof Object[] && to instanceof Object[]) ((Object[]) to)[target] = ((Object[]) from)[source];
        else if (from instanceof int[] && to instanceof int[]) ((int[]) to)[target] = ((int[]) from)[source];
        else if (from instanceof long[] && to instanceof long[]) ((long[]) to)[target] = ((long[]) from)[source];
        else if (from instanceof char[] && to instanceof char[]) ((char[]) to)[target] = ((char[]) from)[source];
        else if (from instanceof byte[] && to instanceof byte[]) ((byte[]) to)[target] = ((byte[]) from)[source];
        else if (from instanceof boolean[] && to instanceof boolean[]) ((boolean[]) to)[target] = ((boolean[]) from)[source];
        else if (from instanceof short[] && to instanceof short[]) ((short[]) to)[target] = ((short[]) from)[source];
        else if (from instanceof float[] && to instanceof float[]) ((float[]) to)[target] = ((float[]) from)[source];
        else if (from instanceof double[] && to instanceof double[]) ((double[]) to)[target] = ((double[]) from)[source];
        else throw new ArrayStoreException();
    }
}

final class Math {
    static int abs(int value) { return value < 0 ? -value : value; }
    static long abs(long value) { return value < 0 ? -value : value; }
    static float abs(float value) { return value <= 0 ? 0 - value : value; }
    static double abs(double value) { return value <= 0 ? 0 - value : value; }
    static int min(int left, int right) { return left < right ? left : right; }
    static int max(int left, int right) { return left > right ? left : right; }
    static long min(long left, long right) { return left < right ? left : right; }
    static long max(long left, long right) { return left > right ? left : right; }
    static float min(float left, float right) { return (float) min((double) left, right); }
    static float max(float left, float right) { return -min(-left, -right); }
    static double min(double left, double right) { return left != left || right == right && Double.compare(left, right) < 0 ? left : right; }
    static double max(double left, double right) { return -min(-left, -right); }
    static int floorMod(int value, int by) { return (int) floorMod((long) value, (long) by); }
    static long floorMod(long value, long by) { return value - floorDiv(value, by) * by; }
    static int floorDiv(int value, int by) { return (int) floorDiv((long) value, (long) by); }
    static long floorDiv(long value, long by) { return value / by - (value % by != 0 && (value ^ by) < 0 ? 1 : 0); }
    static int addExact(int left, int right) { return toIntExact((long) left + right); }
    static int multiplyExact(int left, int right) { return toIntExact((long) left * right); }
    static double sqrt(double value) { return Model.real(value, 0); }
    static double floor(double value) { return Model.real(value, 1); }
    static double ceil(double value) { return Model.real(value, 2); }
    static double rint(double value) { return Model.real(value, 3); }
    static long round(double value) { return (long) (value - floor(value) >= 0.5 ? ceil(value) : floor(value)); }

    static int toIntExact(long value) {
        if (value != (int) value) throw new ArithmeticException("integer overflow");
        return (int) value;
    }
}

/** Without a seed, it gives every number in turn. */
class Random implements Atomic {
    private final boolean isSeeded;
    private long seed;

    Random() { isSeeded = false; }
    Random(long seed) { isSeeded = true; this.seed = seed ^ 0x5deece66dL; }

    private int bits(int count) {
        if (!isSeeded) throw Model.unmodelled("Random, with over 256 outcomes");
        Model.step(this);
        seed = seed * 0x5deece66dL + 11 & (1L << 48) - 1;
        return (int) (seed >>> 48 - count);
    }

    boolean nextBoolean() { return (isSeeded ? bits(1) : Model.choose(2)) == 1; }
    int nextInt() { return bits(32); }

    int nextInt(int bound) {
        if (bound <= 0) throw new IllegalArgumentException("bound must be positive");
        if (!isSeeded && bound <= 256) return Model.choose(bound);
        long drawn = bits(31);
        if (Integer.bitCount(bound) == 1) return (int) (drawn * bound >> 31);
        return drawn - drawn % bound + bound - 1 > Integer.MAX_VALUE ? nextInt(bound) : (int) (drawn % bound);
    }
}

final class ThreadLocalRandom extends Random {
    static ThreadLocalRandom current() { return new ThreadLocalRandom(); }
    int nextInt(int least, int bound) { return least + nextInt(bound - least); }
}

abstract class Number_ implements java.io.Serializable {
    abstract int intValue();
    byte byteValue() { return (byte) intValue(); }
    short shortValue() { return (short) intValue(); }
}

final class Boolean_ implements Comparable<Boolean>, java.io.Serializable {
    private final boolean value;
    Boolean_(boolean value) { this.value = value; }
    static Boolean valueOf(boolean value) { return (Boolean) Model.intern(new Boolean_(value)); }
    boolean booleanValue() { return value; }
    public int compareTo(Boolean other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Boolean && compareTo((Boolean) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(boolean value) { return value ? 1231 : 1237; }
    public String toString() { return toString(value); }
    static String toString(boolean value) { return value ? "true" : "false"; }
    static final Boolean TRUE = valueOf(true), FALSE = valueOf(false);
    static int compare(boolean left, boolean right) { return left == right ? 0 : left ? 1 : -1; }
    static boolean parseBoolean(String text) { return "true".equalsIgnoreCase(text); }
}

final class Character_ implements Comparable<Character>, java.io.Serializable {
    private final char value;
    Character_(char value) { this.value = value; }
    static Character valueOf(char value) { return (Character) (value < 128 ? Model.intern(new Character_(value)) : new Character_(value)); }
    char charValue() { return value; }
    public int compareTo(Character other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Character && compareTo((Character) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(char value) { return value; }
    public String toString() { return toString(value); }
    static String toString(char value) { return Model.text(new char[] {value}, 0, 1); }
    static int compare(char left, char right) { return left - right; }
}

final class Byte_ extends Number_ implements Comparable<Byte> {
    private final byte value;
    Byte_(byte value) { this.value = value; }
    static Byte valueOf(byte value) { return (Byte) Model.intern(new Byte_(value)); }
    int intValue() { return (int) value; }
    long longValue() { return (long) value; }
    float floatValue() { return (float) value; }
    double doubleValue() { return (double) value; }
    public int compareTo(Byte other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Byte && compareTo((Byte) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(byte value) { return value; }
    public String toString() { return toString(value); }
    static String toString(byte value) { return Long.toString(value); }
    static int compare(byte left, byte right) { return left - right; }
}

final class Short_ extends Number_ implements Comparable<Short> {
    private final short value;
    Short_(short value) { this.value = value; }
    static Short valueOf(short value) { return (Short) (value == (byte) value ? Model.intern(new Short_(value)) : new Short_(value)); }
    int intValue() { return (int) value; }
    long longValue() { return (long) value; }
    float floatValue() { return (float) value; }
    double doubleValue() { return (double) value; }
    public int compareTo(Short other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Short && compareTo((Short) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(short value) { return value; }
    public String toString() { return toString(value); }
    static String toString(short value) { return Long.toString(value); }
    static int compare(short left, short right) { return left - right; }
}

final class Integer_ extends Number_ implements Comparable<Integer> {
    private final int value;
    Integer_(int value) { this.value = value; }
    static Integer valueOf(int value) { return (Integer) (value == (byte) value ? Model.intern(new Integer_(value)) : new Integer_(value)); }
    int intValue() { return (int) value; }
    long longValue() { return (long) value; }
    float floatValue() { return (float) value; }
    double doubleValue() { return (double) value; }
    public int compareTo(Integer other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Integer && compareTo((Integer) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(int value) { return value; }
    public String toString() { return toString(value); }
    static String toString(int value) { return Long.toString(value); }
    static int compare(int left, int right) { return left < right ? -1 : left > right ? 1 : 0; }
    static int sum(int left, int right) { return left + right; }
    static int max(int left, int right) { return Math.max(left, right); }
    static int min(int left, int right) { return Math.min(left, right); }
    static Integer valueOf(String text) { return parseInt(text); }
    static int parseInt(String text) {
        long value = Long.parseLong(text);
        if (value != (int) value) throw new NumberFormatException("For input string: \"" + text + "\"");
        return (int) value;
    }
    static String toHexString(int value) { return Long.toHexString(value & 0xffffffffL); }
    static int bitCount(int value) { return Long.bitCount(value & 0xffffffffL); }
}

final class Long_ extends Number_ implements Comparable<Long> {
    private final long value;
    Long_(long value) { this.value = value; }
    static Long valueOf(long value) { return (Long) (value == (byte) value ? Model.intern(new Long_(value)) : new Long_(value)); }
    int intValue() { return (int) value; }
    long longValue() { return (long) value; }
    float floatValue() { return (float) value; }
    double doubleValue() { return (double) value; }
    public int compareTo(Long other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Long && compareTo((Long) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(long value) { return (int) (value ^ value >>> 32); }
    public String toString() { return toString(value); }
    static String toString(long value) { return digits(value); }
    static int compare(long left, long right) { return left < right ? -1 : left > right ? 1 : 0; }
    static long sum(long left, long right) { return left + right; }
    static long max(long left, long right) { return Math.max(left, right); }
    static long min(long left, long right) { return Math.min(left, right); }
    static String toHexString(long value) { return (value >>> 4 == 0 ? "" : toHexString(value >>> 4)) + "0123456789abcdef".charAt((int) value & 15); }
    static int bitCount(long value) { return value == 0 ? 0 : 1 + bitCount(value & value - 1); }
    private static String digits(long value) {
        char[] text = new char[20];
        int first = text.length;
        for (long rest = value; rest != 0 || first == text.length; rest /= 10) text[--first] = (char) ('0' + Math.abs(rest % 10));
        if (value < 0) text[--first] = '-';
        return Model.text(text, first, text.length - first);
    }
    static long parseLong(String text) {
        long negated = 0;
        int first = text != null && (text.startsWith("-") || text.startsWith("+")) ? 1 : 0;
        boolean isNumber = text != null && text.length() > first;
        for (int index = first; isNumber && index < text.length(); index++) {
            int digit = text.charAt(index) - '0';
            isNumber = digit >= 0 && digit <= 9 && negated >= (Long.MIN_VALUE + digit) / 10;
            negated = negated * 10 - digit;
        }
        if (isNumber && text.startsWith("-")) return negated;
        if (isNumber && negated != Long.MIN_VALUE) return -negated;
        throw new NumberFormatException("For input string: \"" + text + "\"");
    }
}

final class Float_ extends Number_ implements Comparable<Float> {
    private final float value;
    Float_(float value) { this.value = value; }
    static Float valueOf(float value) { return (Float) (Object) new Float_(value); }
    int intValue() { return (int) value; }
    long longValue() { return (long) value; }
    float floatValue() { return (float) value; }
    double doubleValue() { return (double) value; }
    public int compareTo(Float other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Float && compareTo((Float) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(float value) { return floatToIntBits(value); }
    public String toString() { return toString(value); }
    static String toString(float value) { return Model.decimal(value, true); }
    static int compare(float left, float right) { return Double.compare(left, right); }
    static int floatToIntBits(float value) { return value != value ? 0x7fc00000 : Model.same_bits(value); }
    static float intBitsToFloat(int bits) { return Model.same_real(bits); }
    static boolean isNaN(float value) { return value != value; }
}

final class Double_ extends Number_ implements Comparable<Double> {
    private final double value;
    Double_(double value) { this.value = value; }
    static Double valueOf(double value) { return (Double) (Object) new Double_(value); }
    int intValue() { return (int) value; }
    long longValue() { return (long) value; }
    float floatValue() { return (float) value; }
    double doubleValue() { return (double) value; }
    public int compareTo(Double other) { return compare(value, other); }
    public boolean equals(Object other) { return other instanceof Double && compareTo((Double) other) == 0; }
    public int hashCode() { return hashCode(value); }
    static int hashCode(double value) { return Long.hashCode(doubleToLongBits(value)); }
    public String toString() { return toString(value); }
    static String toString(double value) { return Model.decimal(value, false); }
    static int compare(double left, double right) { return left < right ? -1 : left > right ? 1 : Long.compare(doubleToLongBits(left), doubleToLongBits(right)); }
    static long doubleToLongBits(double value) { return value != value ? 0x7ff8000000000000L : Model.same_bits(value); }
    static double longBitsToDouble(long bits) { return Model.same_real(bits); }
    static boolean isNaN(double value) { return value != value; }
    static boolean isInfinite(double value) { return Math.abs(value) > Double.MAX_VALUE; }
}
