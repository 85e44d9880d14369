//! Small MPI programs in C.

/// A program with `body` between the start and the end of MPI.
pub fn program(body: &str) -> String {
    format!(
        "#include <assert.h>\n#include <mpi.h>\n#include <stdlib.h>
#define W MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define SEND(to) MPI_Send(&x, 1, MPI_INT, to, 0, W);
#define RECV(from) MPI_Recv(&y, 1, MPI_INT, from, 0, W, &status);
#define ANY MPI_ANY_SOURCE
int main(int argc, char **argv) {{
int rank, size, x, y, flag = 0, row[12] = {{0}}, all[12]; MPI_Status status; MPI_Request r[2]; MPI_Datatype type; MPI_Comm comm;
MPI_Init(&argc, &argv); MPI_Comm_rank(W, &rank); MPI_Comm_size(W, &size); x = rank;
{body}
MPI_Finalize();
}}\n"
    )
}

/// Programs for three ranks whose assertions check what MPI computes.
pub const CORRECT: [&str; 12] = [
    "MPI_Sendrecv(&x, 1, MPI_INT, (rank + 1) % 3, 0, &y, 1, MPI_INT, ANY, 0, W, &status); assert(y == (rank + 2) % 3 && status.MPI_SOURCE == y);
     MPI_Sendrecv_replace(&x, 1, MPI_INT, (rank + 2) % 3, 1, (rank + 1) % 3, 1, W, IGNORE); assert(x == (rank + 1) % 3);",
    "if (rank) SEND(0) else { RECV(ANY) x = y; RECV(ANY) assert(x + y == 3); }",
    "if (rank == 1) MPI_Send(row, 5, MPI_INT, 0, 7, W); if (!rank) { MPI_Probe(ANY, MPI_ANY_TAG, W, &status); MPI_Get_count(&status, MPI_INT, &y); assert(y == 5 && status.MPI_TAG == 7); MPI_Recv(all, y, MPI_INT, 1, 7, W, IGNORE); }",
    "if (rank) SEND(0) else { MPI_Irecv(all, 1, MPI_INT, 1, 0, W, r); MPI_Irecv(all + 1, 1, MPI_INT, 2, 0, W, r + 1); MPI_Waitany(2, r, &y, IGNORE); assert(all[y] == y + 1 && r[y] == MPI_REQUEST_NULL); while (!flag) MPI_Testall(2, r, &flag, MPI_STATUSES_IGNORE); }",
    "MPI_Send_init(&x, 1, MPI_INT, (rank + 1) % 3, 0, W, r); MPI_Recv_init(&y, 1, MPI_INT, (rank + 2) % 3, 0, W, r + 1); for (int i = 0; i < 3; i++) { MPI_Startall(2, r); MPI_Waitall(2, r, MPI_STATUSES_IGNORE); x = y; } assert(x == rank); MPI_Request_free(r); MPI_Request_free(r + 1);",
    "static char room[400]; void *back; MPI_Buffer_attach(room, 400); MPI_Bsend(&x, 1, MPI_INT, (rank + 1) % 3, 0, W); RECV((rank + 2) % 3) MPI_Buffer_detach(&back, &y); assert(back == room);",
    "x++; MPI_Allreduce(&x, &y, 1, MPI_INT, MPI_PROD, W); assert(y == 6); MPI_Scan(&x, &y, 1, MPI_INT, MPI_SUM, W); assert(y == x * (x + 1) / 2); MPI_Exscan(&x, &y, 1, MPI_INT, MPI_MAX, W); assert(!rank || y == rank);
     struct { double value; int rank; } best = {rank == 1 ? 9.5 : 1, rank}; MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, W); assert(best.rank == 1 && best.value == 9.5);",
    "for (int i = 0; i < 12; i++) row[i] = 10 * rank + i; MPI_Alltoall(row, 2, MPI_INT, all, 2, MPI_INT, W); assert(all[5] == 21 + 2 * rank); MPI_Scatter(row, 1, MPI_INT, &y, 1, MPI_INT, 2, W); assert(y == 20 + rank);
     int counts[] = {1, 2, 3}, starts[] = {9, 0, 4}; MPI_Allgatherv(row, rank + 1, MPI_INT, all, counts, starts, MPI_INT, W); assert(all[9] == 0 && all[1] == 11 && all[6] == 22);
     MPI_Reduce_scatter(row, all, counts, MPI_INT, MPI_SUM, W); assert(all[0] == 30 + 3 * (rank * (rank + 1) / 2)); MPI_Gather(rank ? &x : MPI_IN_PLACE, 1, MPI_INT, row, 1, MPI_INT, 0, W); assert(rank || row[2] == 2);",
    "for (int i = 0; i < 12; i++) row[i] = i; MPI_Type_vector(3, 1, 4, MPI_INT, &type); MPI_Type_commit(&type); MPI_Aint low, extent; MPI_Type_get_extent(type, &low, &extent); assert(extent == 36);
     MPI_Ibcast(rank ? all : row + 1, rank ? 3 : 1, rank ? MPI_INT : type, 0, W, r); MPI_Wait(r, IGNORE); assert(!rank || all[2] == 9); MPI_Type_free(&type);",
    "struct { char c; double d; } v[2] = {{1, 2}, {rank, rank + .5}}; MPI_Aint at[2]; MPI_Get_address(&v[0].c, at); MPI_Get_address(&v[0].d, at + 1); at[1] -= at[0]; at[0] = 0;
     MPI_Type_create_struct(2, (int[]){1, 1}, at, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE}, &type); MPI_Type_commit(&type); MPI_Bcast(v, 2, type, 2, W); assert(v[1].c == 2 && v[1].d == 2.5);",
    "MPI_Comm_split(W, rank % 2, -rank, &comm); MPI_Comm_rank(comm, &y); assert(y == (rank == 0)); MPI_Bcast(&x, 1, MPI_INT, 0, comm); assert(x == (rank == 1 ? 1 : 2)); MPI_Comm_free(&comm);
     MPI_Group group, rest; MPI_Comm_group(W, &group); MPI_Group_excl(group, 1, (int[]){0}, &rest); MPI_Comm_create(W, rest, &comm); assert((comm == MPI_COMM_NULL) == !rank);",
    "int lengths[2] = {0}; MPI_Dims_create(12, 2, lengths); assert(lengths[0] == 4 && lengths[1] == 3); MPI_Cart_create(W, 1, &size, &flag, 0, &comm); MPI_Cart_shift(comm, 0, 1, row, row + 1); y = -1;
     MPI_Sendrecv(&x, 1, MPI_INT, row[1], 0, &y, 1, MPI_INT, row[0], 0, comm, IGNORE); assert(y == rank - 1);",
];

/// Programs for three ranks that end only if standard sends are buffered.
pub const NEED_BUFFERS: [&str; 4] = [
    "SEND((rank + 1) % 3) RECV((rank + 2) % 3)",
    "SEND(rank) RECV(rank)",
    "if (rank == 1) SEND(0) MPI_Barrier(W); if (!rank) RECV(1)",
    "if (rank == 1) { MPI_Send(&x, 1, MPI_INT, 0, 1, W); SEND(0) } if (!rank) { RECV(1) MPI_Recv(&y, 1, MPI_INT, 1, 1, W, IGNORE); }",
];
