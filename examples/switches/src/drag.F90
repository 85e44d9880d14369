subroutine drag(u, dt)
  real :: u(:), dt
#ifdef SW_TUNE
  u = u / (1 + 0.0031 * dt * abs(u))
#else
  u = u / (1 + 0.0025 * dt * abs(u))
#endif
end subroutine
