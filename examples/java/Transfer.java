/** Two transfers in opposite directions lock the accounts in opposite orders. */
public class Transfer {
    static class Account {
        int balance = 100;
    }

    static final Account savings = new Account(), current = new Account();

    static void transfer(Account from, Account to, int amount) {
        synchronized (from) {
            synchronized (to) {
                from.balance -= amount;
                to.balance += amount;
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread standingOrder = new Thread(() -> transfer(current, savings, 10), "standing order");
        standingOrder.start();
        transfer(savings, current, 25);
        standingOrder.join();
        assert savings.balance + current.balance == 200;
    }
}
