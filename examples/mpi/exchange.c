/* Each rank swaps its edge with its neighbour. That works only while MPI buffers the messages. */
#include <mpi.h>

int main(int argc, char **argv) {
  int rank;
  double edge[100] = {0}, halo[100];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Send(edge, 100, MPI_DOUBLE, rank ^ 1, 0, MPI_COMM_WORLD);
  MPI_Recv(halo, 100, MPI_DOUBLE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
}
