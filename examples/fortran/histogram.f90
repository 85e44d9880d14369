! Counts a direction in one of 24 sectors. The last half sector has no bin.
program histogram
  implicit none
  integer :: bins(0:23) = 0
  real :: degrees
  read *, degrees
  if (degrees >= 0 .and. degrees < 360) call tally(degrees)
contains
  subroutine tally(angle)
    real, intent(in) :: angle
    integer :: sector
    sector = nint(angle / 15)
    bins(sector) = bins(sector) + 1
  end subroutine
end program
