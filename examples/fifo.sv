// A queue of four bytes with a bug: it takes a write when it is full.
module fifo (
    input clk,
    input push,
    input pop,
    input [7:0] data_in,
    output [7:0] data_out
);
  reg [7:0] slots[0:3];
  reg [1:0] head = 0, tail = 0;
  reg [2:0] count = 0;

  wire writing = push && count <= 4;  // should be count < 4
  wire reading = pop && count != 0;
  assign data_out = slots[head];

  always @(posedge clk) begin
    if (writing) begin
      slots[tail] <= data_in;
      tail <= tail + 1;
    end
    if (reading) head <= head + 1;
    count <= count + writing - reading;
  end

  always @* begin
    pointers_agree : assert (tail - head == count[1:0]);
    never_overfull : assert (count <= 4);
  end
endmodule
