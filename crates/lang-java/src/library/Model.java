// Models of the JDK's classes. Each stands for the class of the same simple name, less a final `_`,
// and has only the methods that are modelled. A call of any other makes the answer unknown.
package quod.model;

/** What the machine does for the models. */
final class Model {
    /** Lets other threads run, if any can reach the object. */
    static native void step(Object object);
    /** The same, until the gate's level is high enough or, perhaps, the thread is interrupted. */
    static native void when(Gate gate, int least, boolean isInterruptible);
    /** Each number below the count, in a run of its own. */
    static native int choose(int count);
    /** The running thread. The main thread is given its object in this way; all others pass null. */
    static native Thread current(Thread main);
    static native void spawn(Thread thread);
    static native void exit();
    static native void fail(Throwable uncaught);
    /** Where the thread is in the user's code. */
    static native int place();
    static native boolean holds(Object lock);
    /** Whether any thread holds the lock or waits on it. */
    static native boolean isInUse(Object lock);
    /** Joins the wait set and gives up the lock. Tells how often that was held. */
    static native int release(Object lock, boolean isTimed);
    /** Leaves the wait set and takes the lock again. Tells whether the thread was notified. */
    static native boolean regain(Object lock, int count);
    static native void wake(Object lock, boolean all);
    /** Whether the user's code calls any of these methods. */
    static native boolean mentions(String names);
    static native Error unmodelled(String what);
    /** The one object with these fields, which are numbers and never change. */
    static native Object intern(Object object);
    static native Class<?> classOf(Object object);
    static native String nameOf(int number);
    static native int hash(Object object);
    static native Object copy(Object object);
    static native Object blank(Object array, int length);
    static native int same_bits(float value);
    static native long same_bits(double value);
    static native float same_real(int bits);
    static native double same_real(long bits);
    static native String text(char[] units, int from, int count);
    static native int length(Object string);
    static native char charAt(Object string, int index);
    static native String concat(String left, String right);
    static native String decimal(double value, boolean isFloat);
    /** The root, the floor, the ceiling or the nearest integer. */
    static native double real(double value, int operation);

    /** The linker makes this call the program's `main`. */
    static native void enter(String[] arguments);

    static void start() {
        Thread main = Thread.first();
        System.out.flush();
        try {
            enter(new String[0]);
        } catch (Throwable uncaught) {
            Thread.report(main, uncaught);
        }
        Thread.end(main);
    }

    static void fault(int kind) {
        switch (kind) {
            case 0: throw new NullPointerException();
            case 1: throw new ArrayIndexOutOfBoundsException();
            case 2: throw new ArithmeticException("/ by zero");
            case 3: throw new ClassCastException();
            case 4: throw new NegativeArraySizeException();
            case 5: throw new ArrayStoreException();
            case 6: throw new IllegalMonitorStateException();
            default: throw new NoClassDefFoundError();
        }
    }

    static void failToInitialise(Throwable cause) {
        throw cause instanceof Error ? (Error) cause : new ExceptionInInitializerError(cause);
    }

    static String shown(Object value) {
        String text = String.valueOf(value);
        return text == null ? "null" : text;
    }
}

/** Between its calls of `step` and `when`, no other thread runs while a method of such a class does. */
interface Atomic {}

/** Something that threads wait for. */
class Gate implements Atomic {
    int level;
    /** The thread that is to raise the level, if that is known. */
    Thread owner;

    /** Waits for the level. If the wait is timed, it may end at any moment. Tells whether it was reached. */
    static boolean await(Gate gate, int least, boolean isTimed) throws InterruptedException {
        Model.when(gate, isTimed ? Integer.MIN_VALUE : least, true);
        Thread.heedInterrupt();
        return gate.level >= least;
    }
}
