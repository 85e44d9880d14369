! What Fortran's MPI does otherwise than C's, and the routines that MPI-3 has removed.
module quod_mpi
  use mpi
  implicit none
contains
  subroutine pad(name, length)
    character(*) :: name
    integer :: length
    name(length + 1:) = ' '
  end subroutine

  subroutine MPI_Type_extent(datatype, extent, ierror)
    integer :: datatype, extent, ierror
    integer(8) :: lower, wide
    call MPI_Type_get_extent(datatype, lower, wide, ierror)
    extent = wide
  end subroutine

  subroutine MPI_Type_hvector(count, length, stride, old, new, ierror)
    integer :: count, length, stride, old, new, ierror
    call MPI_Type_create_hvector(count, length, stride, old, new, ierror)
  end subroutine

  subroutine MPI_Type_hindexed(count, lengths, displacements, old, new, ierror)
    integer :: count, lengths(count), displacements(count), old, new, ierror
    call MPI_Type_create_hindexed(count, lengths, int(displacements, 8), old, new, ierror)
  end subroutine

  subroutine MPI_Type_struct(count, lengths, displacements, types, new, ierror)
    integer :: count, lengths(count), displacements(count), types(count), new, ierror
    call MPI_Type_create_struct(count, lengths, int(displacements, 8), types, new, ierror)
  end subroutine

  subroutine MPI_F_sync_reg(buffer)
    integer :: buffer(*)
  end subroutine
end module
