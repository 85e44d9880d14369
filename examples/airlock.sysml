// An airlock with two doors and a controller. The fault: when the inner door has not reported
// after 30 s, the controller gives up waiting, although that door may still be open.
package Airlocks {
    private import ScalarValues::*;
    private import SI::s;

    item def Open;
    item def Close;
    item def Closed;
    item def GoOut;
    item def Cleared;

    port def DoorPort {
        in item open : Open;
        in item close : Close;
        out item closed : Closed;
    }

    part def Door {
        port control : DoorPort;
        exhibit state motion {
            entry; then shut;
            state shut;
            accept Open via control then open;
            state open;
            accept Close via control then closing;
            state closing;
            // The light barrier tells when the doorway is free.
            accept Cleared do send new Closed() via control then shut;
        }
    }

    part def Controller {
        port inner : ~DoorPort;
        port outer : ~DoorPort;
        exhibit state cycle {
            entry; then idle;
            state idle;
            accept GoOut do send new Open() via inner then entering;

            state entering;
            accept after 10 [s] do send new Close() via inner then sealing;

            state sealing;
            accept Closed via inner then pumping;
            accept after 30 [s] then pumping;

            state pumping;
            accept after 20 [s] do send new Open() via outer then leaving;

            state leaving;
            accept after 10 [s] do send new Close() via outer then resealing;

            state resealing;
            accept Closed via outer then idle;
        }
    }

    part def Airlock {
        part controller : Controller;
        part innerDoor : Door;
        part outerDoor : Door;
        connect controller.inner to innerDoor.control;
        connect controller.outer to outerDoor.control;

        assert constraint oneDoorIsShut {
            isStateActive(innerDoor.motion.shut) or isStateActive(outerDoor.motion.shut)
        }
    }
}
