#include "config.h"
subroutine step(h, u, dt)
  real :: h(:), u(:), dt
#ifdef SW_HALO
  call exchange(h)
#  ifdef SW_SERIAL
  ! Left over from a build that had halos without MPI.
  call copy_edges(h)
#  endif
#endif
#if ORDER * 2 > 2
  call drag(u, dt)
#elif defined(SW_DEBUG)
  print *, 'no drag'
#endif
  h = h - dt * u
end subroutine
