(* A press that strikes only while both hands are on the buttons. They must be pressed within
   half a second of each other. A button that is taped down should not count. *)

FUNCTION_BLOCK TwoHands
VAR_INPUT
    Left, Right : BOOL;
END_VAR
VAR_OUTPUT
    Both : BOOL;
END_VAR
VAR
    Alone : TON;
    TooLate : BOOL;
END_VAR
Alone(IN := Left XOR Right, PT := T#500ms);
IF Alone.Q THEN
    TooLate := TRUE;
ELSIF NOT Left AND NOT Right THEN
    TooLate := FALSE;
END_IF;
Both := Left AND Right AND NOT TooLate;
END_FUNCTION_BLOCK

TYPE Phase : (Waiting, Striking, Lifting); END_TYPE

PROGRAM Press
VAR_INPUT
    Left, Right, GuardClosed, AtTop, AtBottom : BOOL;
END_VAR
VAR_OUTPUT
    Down, Up : BOOL;
END_VAR
VAR
    Hands : TwoHands;
    Start : R_TRIG;
    Now : Phase;
END_VAR
Hands(Left := Left, Right := Right);
Start(CLK := Hands.Both);
CASE Now OF
    Waiting:
        IF Start.Q AND AtTop THEN
            Now := Striking;
        END_IF;
    Striking:
        IF AtBottom OR NOT Hands.Both OR NOT GuardClosed THEN
            Now := Lifting;
        END_IF;
    Lifting:
        IF AtTop THEN
            Now := Waiting;
        END_IF;
END_CASE;
Down := Now = Striking;
Up := Now = Lifting;
//#ASSERT NOT Down OR (Left AND Right) : hands_are_away
//#ASSERT NOT Down OR GuardClosed : guard_is_closed
END_PROGRAM
