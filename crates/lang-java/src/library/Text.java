// Strings and printing. What is printed goes nowhere.
package quod.model;

final class String_ implements Comparable<String>, CharSequence, java.io.Serializable {
    private int text;

    static String valueOf(Object value) { return value == null ? "null" : value.toString(); }
    static String valueOf(char[] units) { return Model.text(units.clone(), 0, units.length); }
    static String valueOf(boolean value) { return "" + value; }
    static String valueOf(char value) { return "" + value; }
    static String valueOf(int value) { return "" + value; }
    static String valueOf(long value) { return "" + value; }
    static String valueOf(float value) { return "" + value; }
    static String valueOf(double value) { return "" + value; }
    public String toString() { return (String) (Object) this; }
    public int length() { return Model.length(this); }
    public boolean isEmpty() { return length() == 0; }
    public CharSequence subSequence(int from, int to) { return substring(from, to); }
    public boolean equals(Object other) { return other instanceof String && text == ((String_) other).text; }
    boolean equalsIgnoreCase(String other) { return other != null && toLowerCase().equals(other.toLowerCase()); }
    String concat(String other) { return Model.concat(toString(), other.toString()); }
    String intern() { return (String) Model.intern(this); }
    String substring(int from) { return substring(from, length()); }
    String repeat(int count) { return count == 0 ? "" : concat(repeat(count - 1)); }
    String toLowerCase() { return shifted('A', 'a'); }
    String toUpperCase() { return shifted('a', 'A'); }
    boolean contains(CharSequence part) { return indexOf(part.toString()) >= 0; }
    boolean startsWith(String part) { return has(part, 0); }
    boolean endsWith(String part) { return has(part, length() - part.length()); }
    int indexOf(int unit) { return indexOf("" + (char) unit); }

    public char charAt(int index) {
        if (index < 0 || index >= length()) throw new StringIndexOutOfBoundsException();
        return Model.charAt(this, index);
    }

    char[] toCharArray() {
        char[] units = new char[length()];
        for (int index = 0; index < units.length; index++) units[index] = Model.charAt(this, index);
        return units;
    }

    void getChars(int from, int to, char[] target, int first) { System.arraycopy(substring(from, to).toCharArray(), 0, target, first, to - from); }

    String substring(int from, int to) {
        if (from < 0 || from > to || to > length()) throw new StringIndexOutOfBoundsException();
        return to - from == length() ? toString() : Model.text(toCharArray(), from, to - from);
    }

    private boolean has(String part, int at) {
        boolean matches = at >= 0 && part.length() <= length() - at;
        for (int index = 0; matches && index < part.length(); index++) matches = charAt(at + index) == part.charAt(index);
        return matches;
    }

    int indexOf(String part) {
        for (int at = 0; at <= length(); at++) if (has(part, at)) return at;
        return -1;
    }

    int lastIndexOf(int unit) {
        int at = length() - 1;
        while (at >= 0 && charAt(at) != unit) at--;
        return at;
    }

    String trim() {
        int from = 0, to = length();
        while (from < to && charAt(from) <= ' ') from++;
        while (from < to && charAt(to - 1) <= ' ') to--;
        return substring(from, to);
    }

    private String shifted(char from, char to) {
        char[] units = toCharArray();
        for (int index = 0; index < units.length; index++) {
            if (units[index] > 127) throw Model.unmodelled("the case of a letter outside ASCII");
            if (units[index] >= from && units[index] < from + 26) units[index] += to - from;
        }
        return valueOf(units);
    }

    public int hashCode() {
        int hash = 0;
        for (char unit : toCharArray()) hash = 31 * hash + unit;
        return hash;
    }

    public int compareTo(String other) {
        for (int index = 0; index < Math.min(length(), other.length()); index++) {
            if (charAt(index) != other.charAt(index)) return charAt(index) - other.charAt(index);
        }
        return length() - other.length();
    }

    static String format(String format, Object... values) {
        String text = "";
        for (int index = 0, next = 0; index < format.length(); index++) {
            char kind = format.charAt(index) == '%' ? format.charAt(++index) : 0;
            if (kind == 0 || kind == '%') text += format.charAt(index);
            else if (kind == 'n') text += '\n';
            else if ((kind == 's' || kind == 'd') && next < values.length) text += values[next++];
            else throw Model.unmodelled("String.format with " + format);
        }
        return text;
    }
}

final class StringBuilder implements CharSequence {
    private String text;

    StringBuilder() { text = ""; }
    StringBuilder(int capacity) { text = ""; }
    StringBuilder(String first) { text = first.toString(); }
    StringBuilder append(Object value) { text += value; return this; }
    StringBuilder append(String value) { text += value; return this; }
    StringBuilder append(CharSequence value) { text += value; return this; }
    StringBuilder append(boolean value) { text += value; return this; }
    StringBuilder append(char value) { text += value; return this; }
    StringBuilder append(int value) { text += value; return this; }
    StringBuilder append(long value) { text += value; return this; }
    StringBuilder append(float value) { text += value; return this; }
    StringBuilder append(double value) { text += value; return this; }
    public int length() { return text.length(); }
    public char charAt(int index) { return text.charAt(index); }
    public CharSequence subSequence(int from, int to) { return text.substring(from, to); }
    public String toString() { return Model.concat(text, ""); }
    void setLength(int length) { text = (text + "\0".repeat(Math.max(0, length - length()))).substring(0, length); }
}

final class PrintStream {
    private final int stream;

    PrintStream(int stream) { this.stream = stream; }
    void flush() {}
    void println() {}
    void print(Object value) { String.valueOf(value); }
    void println(Object value) { print(value); }
    void print(String value) {}
    void println(String value) {}
    void print(boolean value) {}
    void println(boolean value) {}
    void print(char value) {}
    void println(char value) {}
    void print(int value) {}
    void println(int value) {}
    void print(long value) {}
    void println(long value) {}
    void print(float value) {}
    void println(float value) {}
    void print(double value) {}
    void println(double value) {}
    PrintStream format(String format, Object... values) { return printf(format, values); }

    PrintStream printf(String format, Object... values) {
        for (Object value : values) print(value);
        return this;
    }
}
