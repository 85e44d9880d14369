// Threads, locks and the other ways to wait. Time is not modelled: a timed wait may end at any moment.
package quod.model;

import java.util.concurrent.BrokenBarrierException;
import java.util.function.Supplier;

/** Its level is 0 while it is alive. */
class Thread extends Gate implements Runnable {
    interface UncaughtExceptionHandler {
        void uncaughtException(Thread thread, Throwable uncaught);
    }

    /** Whether the program can see the moment at which a thread ends, and that at which it is interrupted. */
    private static final boolean POLLS = Model.mentions("isAlive setDaemon activeCount join(J)V wait"), INTERRUPTS = Model.mentions("interrupt");
    /** Threads are counted only if the program asks, since that tells more states apart. */
    private static final boolean COUNTS = Model.mentions("activeCount");
    private static int unnamed, alive;
    private static UncaughtExceptionHandler defaultHandler;

    private Runnable target;
    private String name;
    private int number;
    private boolean hasStarted, isInterrupted, isDaemon;
    private UncaughtExceptionHandler handler;
    /** Pairs of a `ThreadLocal` and its value. */
    ArrayList locals;

    Thread() { this((Runnable) null); }
    Thread(Runnable target) { this(target, null); number = unnamed++; }
    Thread(String name) { this(null, name); }

    Thread(Runnable target, String name) {
        this.target = target;
        this.name = name;
        isDaemon = currentThread() != null && currentThread().isDaemon;
        level = 1;
    }

    static Thread first() { return Model.current(begin(new Thread("main"))); }

    private static Thread begin(Thread thread) {
        thread.hasStarted = true;
        thread.level = 0;
        thread.owner = thread;
        if (COUNTS) alive++;
        return thread;
    }

    static void live(Thread thread) {
        try {
            thread.run();
        } catch (Throwable uncaught) {
            report(thread, uncaught);
        }
        end(thread);
    }

    static void report(Thread thread, Throwable uncaught) {
        Model.fail(uncaught);
        UncaughtExceptionHandler handler = thread.handler != null ? thread.handler : defaultHandler;
        try {
            if (handler != null) handler.uncaughtException(thread, uncaught);
        } catch (Throwable ignored) {
            // The JVM ignores it too.
        }
    }

    /** An ending thread notifies all that wait on its object, for which it needs its lock. */
    static void end(Thread thread) {
        if (POLLS) Model.step(Thread.class);
        if (Model.isInUse(thread)) {
            synchronized (thread) { thread.notifyAll(); }
        }
        thread.level = 1;
        thread.target = null;
        thread.locals = null;
        if (COUNTS) alive--;
    }

    static Object locked(Object lock) {
        if (!Model.holds(lock)) throw new IllegalMonitorStateException("current thread is not owner");
        return lock;
    }

    static void await(Object lock, long time) throws InterruptedException {
        if (time < 0) throw new IllegalArgumentException("timeout value is negative");
        locked(lock);
        heedInterrupt();
        if (!Model.regain(lock, Model.release(lock, time > 0))) heedInterrupt();
    }

    static void heedInterrupt() throws InterruptedException {
        if (!currentThread().isInterrupted) return;
        currentThread().isInterrupted = false;
        throw new InterruptedException();
    }

    static void sleep(long time) throws InterruptedException {
        if (time < 0) throw new IllegalArgumentException("timeout value is negative");
        if (INTERRUPTS) Model.step(Thread.class);
        heedInterrupt();
    }

    static boolean interrupted() {
        boolean was = currentThread().isInterrupted();
        currentThread().isInterrupted = false;
        return was;
    }

    static Thread currentThread() { return Model.current(null); }
    static void yield_() {}
    static void onSpinWait() {}
    static boolean holdsLock(Object lock) { return Model.holds(lock); }
    static int activeCount() { Model.step(Thread.class); return alive; }
    static void setDefaultUncaughtExceptionHandler(UncaughtExceptionHandler handler) { Model.step(Thread.class); defaultHandler = handler; }

    public void run() { if (target != null) target.run(); }

    void start() {
        Model.step(COUNTS ? Thread.class : this);
        if (hasStarted) throw new IllegalThreadStateException();
        Model.spawn(begin(this));
    }

    void join() throws InterruptedException { join(0); }

    void join(long time) throws InterruptedException {
        if (Model.holds(this)) {
            while (isAlive()) {
                await(this, time);
                if (time > 0) return;
            }
            return;
        }
        Model.when(this, time > 0 ? 0 : 1, true);
        if (level == 0) heedInterrupt();
    }

    boolean isAlive() { Model.step(this); return level == 0; }
    void interrupt() { Model.step(this); isInterrupted = true; }
    boolean isInterrupted() { if (INTERRUPTS) Model.step(this); return isInterrupted; }
    boolean isDaemon() { return isDaemon; }
    String getName() { return name != null ? name : "Thread-" + number; }
    void setName(String name) { Model.step(this); this.name = name.toString(); }
    long getId() { return Model.hash(this); }
    void setPriority(int priority) {}
    void setUncaughtExceptionHandler(UncaughtExceptionHandler handler) { Model.step(this); this.handler = handler; }
    public String toString() { return "Thread[" + getName() + ",5,main]"; }

    void setDaemon(boolean isDaemon) {
        if (isAlive()) throw new IllegalThreadStateException();
        this.isDaemon = isDaemon;
    }
}

class ThreadLocal implements Atomic {
    private Supplier<?> supplier;

    static ThreadLocal withInitial(Supplier<?> supplier) {
        ThreadLocal local = new ThreadLocal();
        local.supplier = supplier;
        return local;
    }

    protected Object initialValue() { return supplier == null ? null : supplier.get(); }

    private Object[] pair() {
        if (Thread.currentThread().locals == null) Thread.currentThread().locals = new ArrayList();
        ArrayList locals = Thread.currentThread().locals;
        for (int index = 0; index < locals.size(); index++) if (((Object[]) locals.get(index))[0] == this) return (Object[]) locals.get(index);
        return null;
    }

    private Object[] add(Object value) {
        Object[] pair = {this, value};
        Thread.currentThread().locals.add(pair);
        return pair;
    }

    Object get() { return (pair() != null ? pair() : add(initialValue()))[1]; }
    void set(Object value) { (pair() != null ? pair() : add(null))[1] = value; }
    void remove() { if (pair() != null) Thread.currentThread().locals.remove(pair()); }
}

enum TimeUnit {
    NANOSECONDS, MICROSECONDS, MILLISECONDS, SECONDS, MINUTES, HOURS, DAYS;

    void sleep(long time) throws InterruptedException { if (time > 0) Thread.sleep(1); }
}

interface Lock {}

/** Its level is 1 while it is free. A fair lock allows the same runs, as no thread can tell when another has queued. */
class ReentrantLock extends Gate implements Lock {
    int count;

    ReentrantLock() { level = 1; }
    ReentrantLock(boolean isFair) { this(); }

    final boolean take$() {
        if (level == 0 && !isHeldByCurrentThread()) return false;
        level = 0;
        owner = Thread.currentThread();
        count++;
        return true;
    }

    final void check$() {
        if (!isHeldByCurrentThread()) throw new IllegalMonitorStateException();
    }

    void lock() { if (!isHeldByCurrentThread()) Model.when(this, 1, false); take$(); }
    void lockInterruptibly() throws InterruptedException { await(this, 1, isHeldByCurrentThread()); take$(); }
    boolean tryLock() { Model.step(this); return take$(); }
    boolean tryLock(long time, TimeUnit unit) throws InterruptedException { await(this, 1, true); return take$(); }
    boolean isLocked() { Model.step(this); return level == 0; }
    boolean isHeldByCurrentThread() { return owner == Thread.currentThread(); }
    int getHoldCount() { return isHeldByCurrentThread() ? count : 0; }
    Condition newCondition() { return new Condition(this); }

    /** Whether the program can see that a lock is held, without waiting for it. */
    private static final boolean POLLS = Model.mentions("tryLock isLocked");

    void unlock() {
        check$();
        if (count == 1) free$();
        else count--;
    }

    final void free$() {
        if (POLLS) Model.step(this);
        count = 0;
        owner = null;
        level = 1;
    }
}

/** Threads are signalled in the order in which they began to wait. */
class Condition implements Atomic {
    private final ReentrantLock lock;
    private final ArrayDeque waiters = new ArrayDeque();

    Condition(ReentrantLock lock) { this.lock = lock; }
    void await() throws InterruptedException { pause(false, true); }
    boolean await(long time, TimeUnit unit) throws InterruptedException { return pause(true, true); }
    void awaitUninterruptibly() throws InterruptedException { pause(false, false); }
    void signalAll() { do signal(); while (!waiters.isEmpty()); }

    /** Whether a waiter can leave without a signal, so that it matters when one is given. */
    private static final boolean LEAVES = Model.mentions("interrupt await(JLjava/TimeUnit;)Z");

    void signal() {
        lock.check$();
        if (LEAVES) Model.step(this);
        if (!waiters.isEmpty()) ((Gate) waiters.poll()).level = 1;
    }

    private boolean pause(boolean isTimed, boolean isInterruptible) throws InterruptedException {
        if (isInterruptible) Thread.heedInterrupt();
        lock.check$();
        Gate signal = new Gate();
        int count = lock.count;
        waiters.add(signal);
        lock.free$();
        Model.when(signal, isTimed ? 0 : 1, isInterruptible);
        waiters.remove(signal);
        Model.when(lock, 1, false);
        lock.take$();
        lock.count = count;
        if (signal.level == 0 && isInterruptible) Thread.heedInterrupt();
        return signal.level > 0;
    }
}

interface ReadWriteLock {}

/** Its level is minus the number of read locks that are held, or lower than any such while it is written. */
class ReentrantReadWriteLock extends Gate implements ReadWriteLock, java.util.concurrent.locks.ReadWriteLock {
    private static final int WRITTEN = 1 << 30;
    private final ReadLock read = new ReadLock();
    private final WriteLock write = new WriteLock();
    private final ArrayList readers = new ArrayList();
    private int writes;

    ReentrantReadWriteLock() {}
    ReentrantReadWriteLock(boolean isFair) {}
    public ReadLock readLock() { return read; }
    public WriteLock writeLock() { return write; }

    abstract class Side implements java.util.concurrent.locks.Lock, Atomic {
        public native void lockInterruptibly();
        public native boolean tryLock();
        public native boolean tryLock(long time, java.util.concurrent.TimeUnit unit);
        public native java.util.concurrent.locks.Condition newCondition();
    }

    class ReadLock extends Side {
        public void lock() {
            if (owner != Thread.currentThread()) Model.when(ReentrantReadWriteLock.this, 1 - WRITTEN, false);
            readers.add(Thread.currentThread());
            level--;
        }

        public void unlock() {
            if (!readers.remove(Thread.currentThread())) throw new IllegalMonitorStateException();
            level++;
        }
    }

    class WriteLock extends Side {
        public void lock() {
            if (owner != Thread.currentThread()) Model.when(ReentrantReadWriteLock.this, 0, false);
            owner = Thread.currentThread();
            if (writes++ == 0) level -= WRITTEN;
        }

        public void unlock() {
            if (owner != Thread.currentThread()) throw new IllegalMonitorStateException();
            if (--writes > 0) return;
            level += WRITTEN;
            owner = null;
        }
    }
}

/** Its level is the number of permits. Only a thread that does not wait for them can tell when they are given back. */
class Semaphore extends Gate {
    Semaphore(int permits) { level = permits; }
    Semaphore(int permits, boolean isFair) { level = permits; }

    private static int checked(int permits) {
        if (permits < 0) throw new IllegalArgumentException();
        return permits;
    }

    private boolean take(int permits) {
        if (level < permits) return false;
        level -= permits;
        return true;
    }

    void acquire() throws InterruptedException { acquire(1); }
    void acquire(int permits) throws InterruptedException { await(this, checked(permits), false); take(permits); }
    void acquireUninterruptibly() { acquireUninterruptibly(1); }
    void acquireUninterruptibly(int permits) { Model.when(this, checked(permits), false); take(permits); }
    boolean tryAcquire() { return tryAcquire(1); }
    boolean tryAcquire(int permits) { Model.step(this); return take(checked(permits)); }
    boolean tryAcquire(long time, TimeUnit unit) throws InterruptedException { await(this, 1, true); return take(1); }
    void release() { release(1); }
    void release(int permits) { if (Model.mentions("tryAcquire availablePermits interrupt")) Model.step(this); level += checked(permits); }
    int availablePermits() { Model.step(this); return level; }
}

/** Its level is minus its count. */
class CountDownLatch extends Gate {
    CountDownLatch(int count) {
        if (count < 0) throw new IllegalArgumentException("count < 0");
        level = -count;
    }

    void await() throws InterruptedException { await(this, 0, false); }
    boolean await(long time, TimeUnit unit) throws InterruptedException { return await(this, 0, true); }
    void countDown() { if (Model.mentions("getCount await(JLjava/TimeUnit;)Z interrupt")) Model.step(this); level = Math.min(level + 1, 0); }
    long getCount() { Model.step(this); return -level; }
}

class CyclicBarrier implements Atomic {
    private final int parties;
    private final Runnable action;
    private final Object lock = new Object();
    /** Its level is 1 once all have arrived, and 2 if the barrier is broken. */
    private Gate round = new Gate();
    private int arrived;

    CyclicBarrier(int parties) { this(parties, null); }
    CyclicBarrier(int parties, Runnable action) { this.parties = parties; this.action = action; }
    int getParties() { return parties; }

    int await() throws InterruptedException, BrokenBarrierException {
        Gate own;
        int index;
        synchronized (lock) {
            own = round;
            index = parties - ++arrived;
            if (index == 0 && own.level == 0 && !Thread.currentThread().isInterrupted()) {
                try {
                    if (action != null) action.run();
                } catch (RuntimeException | Error thrown) {
                    own.level = 2;
                    throw thrown;
                }
                own.level = 1;
                round = new Gate();
                arrived = 0;
                return 0;
            }
        }
        Model.when(own, 1, true);
        if (own.level == 2) throw new BrokenBarrierException();
        if (own.level == 1) return index;
        own.level = 2;
        Thread.heedInterrupt();
        return index;
    }
}
