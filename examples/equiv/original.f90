! Four routines of a wave model, as its port must reproduce them.
module original
  implicit none
contains
  integer function my_nint(x)
    real, intent(in) :: x
    my_nint = nint(x)
  end function

  integer function my_floor(x)
    real, intent(in) :: x
    my_floor = floor(x)
  end function

  real function my_sign(a, b)
    real, intent(in) :: a, b
    my_sign = sign(a, b)
  end function

  ! Moves each bin of a spectrum by its change, but by no more than the limit and not below zero.
  subroutine limit_step(spectrum, change, limit)
    real, intent(inout) :: spectrum(4)
    real, intent(in) :: change(4), limit
    spectrum = spectrum + sign(min(limit, abs(change)), change)
    where (spectrum < 0) spectrum = 0
  end subroutine
end module
