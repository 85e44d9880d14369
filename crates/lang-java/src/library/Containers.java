// The collections that are not safe for threads. Their fields race as the real ones' do.
package quod.model;

import java.util.Comparator;
import java.util.ConcurrentModificationException;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.*;

interface Iterable_ extends Iterable<Object> {
    default void forEach(Consumer<? super Object> action) { for (Object element : this) action.accept(element); }
}

interface Collection extends Iterable<Object> {
    int size();
    boolean add(Object element);
    default boolean isEmpty() { return size() == 0; }

    default boolean addAll(Collection others) {
        boolean hasChanged = false;
        for (Object element : others.toArray()) hasChanged |= add(element);
        return hasChanged;
    }

    default Object[] toArray() {
        Object[] elements = new Object[size()];
        int index = 0;
        for (Object element : this) elements[index++] = element;
        return elements;
    }
}

interface List extends Collection {
    static List of(Object... elements) { return new Fixed(elements.clone(), false); }
    static List of() { return of(new Object[0]); }
    static List of(Object first) { return of(new Object[] {first}); }
    static List of(Object first, Object second) { return of(new Object[] {first, second}); }
    static List of(Object first, Object second, Object third) { return of(new Object[] {first, second, third}); }
}

interface Set extends Collection {
    boolean contains(Object element);
}

interface Queue extends Collection {}

interface Deque extends Queue {}

interface Map {
    interface Entry {}
}

/** All lists and queues keep their elements in an array. */
abstract class Sequence implements Collection {
    Object[] elements = new Object[4];
    int size, changes;

    public int size() { return size; }
    public boolean add(Object element) { add(size, element); return true; }
    Object get(int index) { return elements[checked(index, size)]; }
    boolean contains(Object element) { return indexOf(element) >= 0; }
    void clear() { while (size > 0) remove(size - 1); }
    boolean offer(Object element) { return add(element); }
    void addFirst(Object element) { add(0, element); }
    void addLast(Object element) { add(element); }
    void push(Object element) { add(0, element); }
    Object peek() { return size == 0 ? null : get(0); }
    Object poll() { return size == 0 ? null : remove(0); }
    Object peekFirst() { return peek(); }
    Object pollFirst() { return poll(); }
    Object peekLast() { return size == 0 ? null : get(size - 1); }
    Object pollLast() { return size == 0 ? null : remove(size - 1); }
    Object getFirst() { return get(present(0)); }
    Object getLast() { return get(present(size - 1)); }
    Object remove() { return remove(present(0)); }
    Object removeFirst() { return remove(); }
    Object removeLast() { return remove(present(size - 1)); }
    Object pop() { return remove(); }
    void sort(Comparator<Object> order) { Arrays.sort(elements, 0, size, order); }

    private int present(int index) {
        if (size == 0) throw new NoSuchElementException();
        return index;
    }

    private static int checked(int index, int limit) {
        if (index < 0 || index >= limit) throw new IndexOutOfBoundsException();
        return index;
    }

    Object set(int index, Object element) {
        Object old = get(index);
        elements[index] = element;
        return old;
    }

    void add(int index, Object element) {
        int count = size;
        Object[] array = elements;
        if (count == array.length) elements = array = Arrays.copyOf(array, 2 * count);
        System.arraycopy(array, checked(index, count + 1), array, index + 1, count - index);
        array[index] = element;
        size = count + 1;
        changed();
    }

    Object remove(int index) {
        int count = size;
        Object[] array = elements;
        Object old = array[checked(index, count)];
        System.arraycopy(array, index + 1, array, index, count - index - 1);
        array[size = count - 1] = null;
        changed();
        return old;
    }

    /** The count is odd while an iterator may be watching. Other changes are not counted, which keeps states few. */
    private void changed() {
        int count = changes;
        if (count % 2 == 1) changes = count + 1;
    }

    boolean remove(Object element) {
        int index = indexOf(element);
        if (index >= 0) remove(index);
        return index >= 0;
    }

    int indexOf(Object element) {
        for (int index = 0; index < size; index++) if (Objects.equals(element, elements[index])) return index;
        return -1;
    }

    boolean removeIf(Predicate<Object> test) {
        int old = size;
        for (int index = 0; index < size; index++) if (test.test(elements[index])) remove(index--);
        return size != old;
    }

    public Iterator<Object> iterator() {
        return new Iterator<Object>() {
            int next, seen = Watch.start(Sequence.this);
            boolean mayRemove;

            public boolean hasNext() { return next != size; }

            public Object next() {
                if (seen != changes) throw new ConcurrentModificationException();
                if (next >= size) throw new NoSuchElementException();
                mayRemove = true;
                return elements[next++];
            }

            public void remove() {
                if (!mayRemove) throw new IllegalStateException();
                Sequence.this.remove(--next);
                mayRemove = false;
                seen = Watch.start(Sequence.this);
            }
        };
    }

    public String toString() {
        String text = null;
        for (Object element : this) text = (text == null ? "" : text + ", ") + element;
        return "[" + (text == null ? "" : text) + "]";
    }
}

/** Starting to iterate is no write, so it races with nothing. */
final class Watch implements Atomic {
    static int start(Sequence sequence) {
        Model.step(sequence);
        return sequence.changes |= 1;
    }
}

abstract class Listed extends Sequence implements List {
    public int hashCode() { return Arrays.hashCode(toArray()); }

    public boolean equals(Object other) {
        if (!(other instanceof List)) return false;
        Object[] own = toArray(), theirs = ((List) other).toArray();
        boolean isSame = own.length == theirs.length;
        for (int index = 0; isSame && index < own.length; index++) isSame = Objects.equals(own[index], theirs[index]);
        return isSame;
    }
}

class ArrayList extends Listed {
    ArrayList() {}
    ArrayList(int capacity) {}
    ArrayList(Collection first) { addAll(first); }
}

class LinkedList extends Listed implements Deque {
    LinkedList() {}
    LinkedList(Collection first) { addAll(first); }
}

class ArrayDeque extends Sequence implements Deque {
    ArrayDeque() {}
    ArrayDeque(int capacity) {}
    void add(int index, Object element) { super.add(index, Objects.requireNonNull(element)); }
}

final class Fixed extends Listed {
    private final boolean maySet;

    Fixed(Object[] array, boolean maySet) { elements = array; size = array.length; this.maySet = maySet; }
    void add(int index, Object element) { throw new UnsupportedOperationException(); }
    Object remove(int index) { throw new UnsupportedOperationException(); }
    Object set(int index, Object element) { return maySet ? super.set(index, element) : remove(index); }
}

final class Node implements Map.Entry {
    final int hash;
    final Object key;
    Object value;
    Node next;

    Node(int hash, Object key, Object value) { this.hash = hash; this.key = key; this.value = value; }
    Object getKey() { return key; }
    Object getValue() { return value; }
    public int hashCode() { return Objects.hashCode(key) ^ Objects.hashCode(value); }
    public boolean equals(Object other) { return other instanceof Node && Objects.equals(key, ((Node) other).key) && Objects.equals(value, ((Node) other).value); }
    public String toString() { return key + "=" + value; }
}

/** Its order is that of the real one, as long as no bucket holds eight keys. */
class HashMap implements Map {
    private Node[] table;
    private int size;

    HashMap() { this(16); }
    HashMap(int capacity) {
        int length = 1;
        while (length < capacity) length *= 2;
        table = new Node[length];
    }

    private static int spread(Object key) { return Objects.hashCode(key) ^ Objects.hashCode(key) >>> 16; }

    private static void link(Node[] table, Node node) {
        Node last = table[node.hash & table.length - 1];
        while (last != null && last.next != null) last = last.next;
        if (last == null) table[node.hash & table.length - 1] = node;
        else last.next = node;
    }

    private Node find(Object key) {
        Node[] buckets = table;
        int hash = spread(key);
        Node node = buckets[hash & buckets.length - 1];
        while (node != null && (node.hash != hash || !Objects.equals(key, node.key))) node = node.next;
        return node;
    }

    private Node[] nodes() {
        Node[] nodes = new Node[0];
        for (Node node : table) for (; node != null; node = node.next) (nodes = (Node[]) Arrays.copyOf(nodes, nodes.length + 1))[nodes.length - 1] = node;
        return nodes;
    }

    int size() { return size; }
    boolean isEmpty() { return size == 0; }
    boolean containsKey(Object key) { return find(key) != null; }
    Object get(Object key) { return getOrDefault(key, null); }
    void clear() { table = new Node[table.length]; size = 0; }
    void forEach(BiConsumer<Object, Object> action) { for (Node node : nodes()) action.accept(node.key, node.value); }
    Set keySet() { return new Part(node -> node.key); }
    Set entrySet() { return new Part(node -> node); }
    Collection values() { return new Part(node -> node.value); }
    public String toString() { return "{" + entrySet().toString().substring(1, entrySet().toString().length() - 1) + "}"; }
    public native boolean equals(Object other);
    public native int hashCode();

    Object getOrDefault(Object key, Object otherwise) {
        Node node = find(key);
        return node == null ? otherwise : node.value;
    }

    Object put(Object key, Object value) {
        Node node = find(key);
        if (node != null) {
            Object old = node.value;
            node.value = value;
            return old;
        }
        link(table, new Node(spread(key), key, value));
        size++;
        grow();
        return null;
    }

    private void grow() {
        if (size <= table.length * 3 / 4) return;
        Node[] larger = new Node[2 * table.length];
        for (Node old : nodes()) {
            old.next = null;
            link(larger, old);
        }
        table = larger;
    }

    Object remove(Object key) {
        Node node = find(key);
        if (node == null) return null;
        Node before = table[node.hash & table.length - 1];
        if (before == node) table[node.hash & table.length - 1] = node.next;
        while (before != null && before.next != node) before = before.next;
        if (before != null) before.next = node.next;
        size--;
        return node.value;
    }

    Object putIfAbsent(Object key, Object value) {
        Object old = get(key);
        return old == null ? put(key, value) : old;
    }

    Object compute(Object key, BiFunction<Object, Object, Object> change) {
        grow();
        Node node = find(key);
        Object value = change.apply(key, node == null ? null : node.value);
        if (value == null) {
            remove(key);
        } else if (node != null) {
            node.value = value;
        } else {
            // Unlike `put`, this adds at the front of the bucket.
            node = new Node(spread(key), key, value);
            node.next = table[node.hash & table.length - 1];
            table[node.hash & table.length - 1] = node;
            size++;
        }
        return value;
    }

    Object computeIfAbsent(Object key, Function<Object, Object> make) {
        Object old = get(key);
        return old != null ? old : compute(key, (own, absent) -> make.apply(own));
    }

    Object merge(Object key, Object value, BiFunction<Object, Object, Object> join) {
        return compute(key, (own, old) -> old == null ? value : join.apply(old, value));
    }

    private final class Part implements Set {
        private final Function<Node, Object> part;

        Part(Function<Node, Object> part) { this.part = part; }
        public int size() { return size; }
        public boolean add(Object element) { throw new UnsupportedOperationException(); }
        public boolean contains(Object element) { return new ArrayList(this).contains(element); }
        public String toString() { return new ArrayList(this).toString(); }
        public native boolean equals(Object other);
        public native int hashCode();

        public Iterator<Object> iterator() {
            Node[] nodes = nodes();
            return new Iterator<Object>() {
                int next;

                public boolean hasNext() { return next < nodes.length; }

                public Object next() {
                    if (!hasNext()) throw new NoSuchElementException();
                    if (size != nodes.length || find(nodes[next].key) != nodes[next]) throw new ConcurrentModificationException();
                    return part.apply(nodes[next++]);
                }
            };
        }
    }
}

class HashSet implements Set {
    private final HashMap map = new HashMap();

    public int size() { return map.size(); }
    public boolean add(Object element) { return map.putIfAbsent(element, "") == null; }
    public boolean contains(Object element) { return map.containsKey(element); }
    public Iterator<Object> iterator() { return map.keySet().iterator(); }
    boolean remove(Object element) { return map.remove(element) != null; }
    void clear() { map.clear(); }
    public String toString() { return map.keySet().toString(); }
    public native boolean equals(Object other);
    public native int hashCode();
}

final class Arrays {
    static List asList(Object... elements) { return new Fixed(elements, true); }
    static void sort(Object[] array) { sort(array, 0, array.length, null); }
    static void sort(Object[] array, Comparator<Object> order) { sort(array, 0, array.length, order); }
    static int[] copyOfRange(int[] array, int from, int to) { return (int[]) copy(array, from, to - from); }

    static Object copy(Object array, int from, int length) {
        int count = Math.min(length, System.length(Objects.requireNonNull(array)) - from);
        Object copy = Model.blank(array, length);
        System.arraycopy(array, from, copy, 0, count);
        return copy;
    }

    static int hashCode(Object[] array) {
        int hash = 1;
        for (Object element : array) hash = 31 * hash + Objects.hashCode(element);
        return hash;
    }

    @SuppressWarnings("unchecked")
    static void sort(Object[] array, int from, int to, Comparator<Object> order) {
        for (int next = from + 1; next < to; next++) {
            Object moved = array[next];
            int hole = next;
            for (; hole > from && (order == null ? ((Comparable<Object>) moved).compareTo(array[hole - 1]) : order.compare(moved, array[hole - 1])) < 0; hole--) array[hole] = array[hole - 1];
            array[hole] = moved;
        }
    }

    static void sort(int[] array) {
        Object[] sorted = boxed(array).toArray();
        sort(sorted);
        for (int index = 0; index < array.length; index++) array[index] = (Integer) sorted[index];
    }

    static void fill(Object[] array, Object value) { for (int index = 0; index < array.length; index++) array[index] = value; }
    static Object[] copyOf(Object[] array, int length) { return (Object[]) copy(array, 0, length); }
    static String toString(Object[] array) { return array == null ? "null" : boxed(array).toString(); }
    static boolean equals(Object[] left, Object[] right) { return left == right || left != null && right != null && boxed(left).equals(boxed(right)); }
    private static List boxed(Object[] array) {
        List list = new ArrayList();
        for (Object element : array) list.add(element);
        return list;
    }

    static void fill(int[] array, int value) { for (int index = 0; index < array.length; index++) array[index] = value; }
    static int[] copyOf(int[] array, int length) { return (int[]) copy(array, 0, length); }
    static String toString(int[] array) { return array == null ? "null" : boxed(array).toString(); }
    static boolean equals(int[] left, int[] right) { return left == right || left != null && right != null && boxed(left).equals(boxed(right)); }
    private static List boxed(int[] array) {
        List list = new ArrayList();
        for (int element : array) list.add(element);
        return list;
    }

    static void fill(long[] array, long value) { for (int index = 0; index < array.length; index++) array[index] = value; }
    static long[] copyOf(long[] array, int length) { return (long[]) copy(array, 0, length); }
    static String toString(long[] array) { return array == null ? "null" : boxed(array).toString(); }
    static boolean equals(long[] left, long[] right) { return left == right || left != null && right != null && boxed(left).equals(boxed(right)); }
    private static List boxed(long[] array) {
        List list = new ArrayList();
        for (long element : array) list.add(element);
        return list;
    }

    static void fill(boolean[] array, boolean value) { for (int index = 0; index < array.length; index++) array[index] = value; }
    static boolean[] copyOf(boolean[] array, int length) { return (boolean[]) copy(array, 0, length); }
    static String toString(boolean[] array) { return array == null ? "null" : boxed(array).toString(); }
    static boolean equals(boolean[] left, boolean[] right) { return left == right || left != null && right != null && boxed(left).equals(boxed(right)); }
    private static List boxed(boolean[] array) {
        List list = new ArrayList();
        for (boolean element : array) list.add(element);
        return list;
    }

    static void fill(char[] array, char value) { for (int index = 0; index < array.length; index++) array[index] = value; }
    static char[] copyOf(char[] array, int length) { return (char[]) copy(array, 0, length); }
    static String toString(char[] array) { return array == null ? "null" : boxed(array).toString(); }
    static boolean equals(char[] left, char[] right) { return left == right || left != null && right != null && boxed(left).equals(boxed(right)); }
    private static List boxed(char[] array) {
        List list = new ArrayList();
        for (char element : array) list.add(element);
        return list;
    }

    static void fill(double[] array, double value) { for (int index = 0; index < array.length; index++) array[index] = value; }
    static double[] copyOf(double[] array, int length) { return (double[]) copy(array, 0, length); }
    static String toString(double[] array) { return array == null ? "null" : boxed(array).toString(); }
    static boolean equals(double[] left, double[] right) { return left == right || left != null && right != null && boxed(left).equals(boxed(right)); }
    private static List boxed(double[] array) {
        List list = new ArrayList();
        for (double element : array) list.add(element);
        return list;
    }
}
