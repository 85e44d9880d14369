! Each check holds under gfortran too. The program must reach its last statement.
module shapes
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  implicit none
  private
  public :: dp, point, bag, node, operator(+), norm, calls, twice, circle
  integer :: calls = 3
  type :: point
    real(dp) :: x = 1, y = 2
  contains
    procedure :: shifted
  end type
  type, extends(point) :: circle
    integer :: radius = 7
  end type
  type :: bag
    character(len=5) :: name = 'empty'
    integer, allocatable :: items(:)
  end type
  type :: node
    integer :: value
    type(node), pointer :: next => null()
  end type
  interface operator(+)
    module procedure add
  end interface
  interface norm
    module procedure norm_point, norm_integer
  end interface
contains
  type(point) function add(a, b)
    type(point), intent(in) :: a, b
    add = point(a%x + b%x, y=a%y + b%y)
  end function
  real(dp) function shifted(self, by)
    class(point), intent(in) :: self
    integer, intent(in), optional :: by
    shifted = self%x
    if (present(by)) shifted = shifted + by
  end function
  real(dp) function norm_point(p)
    type(point), intent(in) :: p
    norm_point = sqrt(p%x**2 + p%y**2)
  end function
  integer function norm_integer(n)
    integer, intent(in) :: n
    calls = calls + 1
    norm_integer = abs(n)
  end function
  elemental integer function twice(n)
    integer, intent(in) :: n
    twice = 2 * n
  end function
end module

module implied
  public :: level, operator(.among.)
  data rate /2.5/
  interface operator(.among.)
    module procedure among_one, among_all
  end interface
contains
  elemental logical function among_one(n, other)
    integer, intent(in) :: n, other
    among_one = n == other
  end function
  logical function among_all(n, others)
    integer, intent(in) :: n, others(:)
    among_all = any(n == others) .and. level == 4
  end function
end module

program modern
  use shapes
  use implied
  implicit none
  integer, target :: total
  integer, pointer :: first => total
  total = 0
  call numbers
  call arrays
  call texts
  call records
  call control
  call procedures
  level = 4
  if (.not. (2 .among. [1, 2]) .or. rate /= 2.5) error stop 'module'
  if (first /= 55) error stop 'host'
  error stop 'the end'
contains
  subroutine numbers()
    integer, parameter :: sizes(3) = [2, 3, 4], big = selected_int_kind(12)
    real, parameter :: pi = 4 * atan(1.0)
    integer(big) :: wide
    integer :: seven, table(sizes(2))
    real :: half
    complex :: z
    enum, bind(c)
      enumerator :: red = 2, green
    end enum
    seven = 7; half = 0.5; wide = 2_big**40
    if (size(table) /= 3 .or. green /= 3 .or. kind(wide) /= 8 .or. wide / 1024 /= 2**30) error stop 1
    if (-seven / 2 /= -3 .or. mod(-seven, 3) /= -1 .or. modulo(-seven, 3) /= 2) error stop 2
    if (-seven**2 /= -49 .or. 2**3**2 /= 512 .or. 2**(-seven) /= 0 .or. (-1)**seven /= -1) error stop 3
    if (nint(5 * half) /= 3 .or. nint(-half) /= -1 .or. floor(-half) /= -1) error stop 4
    if (ceiling(half) /= 1 .or. int(-3 * half) /= -1 .or. anint(5 * half) /= 3) error stop 5
    if (sign(3, -seven) /= -3 .or. sign(2.0, -0 * half) /= -2 .or. dim(3, seven) /= 0) error stop 6
    if (modulo(-half, 2.0) /= 1.5 .or. mod(7.5, 4 * half) /= 1.5 .or. half**(-seven) /= 128) error stop 7
    if (ishft(-1, -seven) /= 33554431 .or. shifta(-8, 2) /= -2 .or. ishftc(seven, -1, 4) /= 11) error stop 8
    if (ibits(seven, 1, 3) /= 3 .or. .not. btest(seven, 2) .or. ibclr(seven, 0) /= 6) error stop 9
    if (leadz(seven) /= 29 .or. popcnt(seven) /= 3 .or. iand(seven, int(z'c')) /= 4) error stop 10
    if (transfer(half, 0) /= 1056964608 .or. pi /= 3.14159274 .or. dble(0.1) == 0.1d0) error stop 11
    if (1 + epsilon(half) / 2 /= 1 .or. huge(seven) /= 2147483647 .or. tiny(1.0) /= 2.0**(-126)) error stop 12
    z = cmplx(seven, half) * (2, -1) / (0, 2)
    if (z /= (-3, -7.25) .or. aimag(conjg(z)) /= 7.25 .or. z%re /= -3) error stop 13
    if (max(1, seven, 3) /= 7 .or. min(half, 2.0) /= half .or. merge(1, 2, half > 1) /= 2) error stop 14
  end subroutine

  subroutine arrays()
    integer :: a(6), m(2, 3), i, j, z(-1:1)
    integer, allocatable :: grown(:), moved(:)
    integer, target :: t(6)
    integer, pointer :: p(:), q(:, :)
    a = [(i * i, i = 1, 6)]
    m = reshape(a, shape(m))
    if (m(2, 2) /= 16 .or. any(sum(m, 1) /= [5, 25, 61]) .or. sum(a, a > 9) /= 77) error stop 20
    a(2:) = a(:5)
    if (any(a /= [1, 1, 4, 9, 16, 25])) error stop 21
    a = a(6:1:-1)
    a([1, 3]) = a([3, 1]) + a(1)
    if (any(a /= [34, 16, 50, 4, 1, 1]) .or. maxloc(a, 1) /= 3 .or. minloc(a, dim=1) /= 5) error stop 22
    where (a > 20)
      a = 0
    elsewhere (a > 2)
      a = 100 / a
    elsewhere
      a = -a
    end where
    if (any(a /= [0, 6, 0, 25, -1, -1]) .or. count(a < 0) /= 2 .or. any(findloc(a, 25) /= 4)) error stop 23
    if (any(matmul(m, transpose(m)) /= reshape([707, 1048, 1048, 1568], [2, 2]))) error stop 24
    if (any(cshift(a, -1) /= [-1, 0, 6, 0, 25, -1]) .or. any(eoshift(a, 4, 9) /= [-1, -1, 9, 9, 9, 9])) error stop 25
    if (any(pack(a, a > 0) /= [6, 25]) .or. sum(spread(a, 1, 3)) /= 87 .or. dot_product(a, a) /= 663) error stop 26
    forall (i = 2:6) a(i) = a(i - 1)
    if (any(a /= [0, 0, 6, 0, 25, -1]) .or. any(maxloc(m) /= [2, 3]) .or. maxval(a(3:2)) > -huge(1)) error stop 27
    z = 5
    grown = z
    if (lbound(grown, 1) /= -1 .or. lbound(z(:), 1) /= 1 .or. ubound(z, 1) /= 1) error stop 28
    grown = [grown, twice(z(0:)), ((i + j, i = 1, j), j = 1, 2)]
    call move_alloc(grown, moved)
    if (allocated(grown) .or. any(moved /= [5, 5, 5, 10, 10, 2, 3, 4])) error stop 29
    allocate (moved(3), stat=i)
    deallocate (moved)
    allocate (moved(0:2), source=4)
    if (i == 0 .or. product(moved) /= 64) error stop 30
    t = 0
    p => t(2::2)
    q(1:2, 0:2) => t
    p = [1, 2, 3]
    call raise(p, 3)
    call lower(t(1::2))
    if (any(t /= [-1, 2, -1, 3, -2, 4]) .or. q(2, 1) /= 3 .or. .not. associated(p, t(2:6:2))) error stop 31
    nullify (p)
    q => null()
    if (associated(p) .or. associated(q)) error stop 33
    call raise(m(1, 2), 2)
    if (m(2, 2) /= 17 .or. any(squares(3) /= [1, 4, 9])) error stop 32
  end subroutine

  subroutine raise(v, n)
    integer :: n, v(n)
    v = v + 1
  end subroutine

  subroutine lower(v)
    integer, intent(inout) :: v(0:)
    v = v - 1
    v(ubound(v, 1)) = -2
  end subroutine

  function squares(n) result(all)
    integer, intent(in) :: n
    integer :: all(n), i
    do concurrent (i = 1:n)
      all(i) = i**2
    end do
  end function

  subroutine texts()
    character(len=*), parameter :: greeting = 'It''s ' // "here"
    character(8) :: word
    character(:), allocatable :: free
    character(3) :: names(2)
    word = '  ab'
    if (len(greeting) /= 9 .or. word /= '  ab ' .or. len_trim(word) /= 4 .or. word >= '  ac') error stop 40
    free = trim(adjustl(word)) // repeat('xy', 2)
    free = free(2:) // achar(iachar('a') + 2)
    if (free /= 'bxyxyc' .or. len(free) /= 6 .or. adjustr(word) /= '      ab') error stop 41
    if (index(free, 'xy') /= 2 .or. index(free, 'xy', back=.true.) /= 4) error stop 42
    if (scan(free, 'cy') /= 3 .or. verify(free, 'bx') /= 3 .or. greeting(3:3) /= "'") error stop 43
    names = [character(3) :: 'a', 'long']
    names(1)(2:2) = '!'
    if (any(names /= ['a! ', 'lon']) .or. any(len_trim(names) /= [2, 3])) error stop 44
    select case (names(2))
    case ('a':'k')
      error stop 45
    case ('lon', 'x')
    case default
      error stop 46
    end select
  end subroutine

  subroutine records()
    type(point) :: p, many(3)
    type(circle) :: c
    type(bag) :: one, other
    type(bag), allocatable :: bags(:)
    type(node), pointer :: head, next
    integer :: i
    p = p + point(2, 2)
    many%x = [4, 5, 6]
    c = circle(8, 9, radius=1)
    if (norm(p) /= 5 .or. norm(-2) /= 2 .or. calls /= 4 .or. sum(many%y) /= 6) error stop 50
    if (many(2)%shifted(by=2) /= 7 .or. p%shifted() /= 3 .or. c%y /= 9 .or. c%point%x /= 8) error stop 51
    one%items = [1, 2]
    other = one
    one%items(1) = 9
    bags = [one, other, bag('full', [7])]
    bags = bags(3:1:-1)
    if (bags(2)%items(1) /= 1 .or. bags(3)%items(1) /= 9 .or. bags(1)%name /= 'full') error stop 52
    associate (first => bags(1)%items(1), count => size(bags))
      first = count
    end associate
    if (any(bags(1)%items /= [3]) .or. other%name /= 'empty') error stop 53
    nullify (head)
    do i = 1, 3
      allocate (next)
      next = node(i, head)
      head => next
    end do
    do while (associated(head))
      next => head%next
      i = i + head%value
      deallocate (head)
      head => next
    end do
    if (i /= 10) error stop 54
  end subroutine

  subroutine control()
    integer :: i, j, n
    n = 0
    outer: do i = 10, 1, -3
      do j = 1, i
        if (j == 3) cycle outer
        if (i == 4) exit outer
        block
          integer, allocatable :: scratch(:)
          allocate (scratch(j))
          n = n + size(scratch)
          if (j == 2) cycle
        end block
      end do
    end do outer
    if (n /= 6 .or. i /= 4) error stop 60
    do i = 1, n
      n = 0
    end do
    do j = 5, 1
    end do
    if (i /= 7 .or. j /= 5) error stop 61
    select case (i)
    case default
      error stop 62
    case (:0, 8:)
      error stop 63
    case (5:7)
    end select
  end subroutine

  subroutine procedures()
    procedure(factorial), pointer :: chosen
    integer :: i, kept
    chosen => factorial
    if (chosen(5) /= 120 .or. applied(factorial, 4) /= 24 .or. triangle(4) /= 10) error stop 70
    do i = 1, 10
      call count_up(kept)
    end do
    call spoil(i)
    if (kept /= 10 .or. i /= 11) error stop 71
  end subroutine

  recursive integer function factorial(n) result(product)
    integer, intent(in) :: n
    product = 1
    if (n > 1) product = n * factorial(n - 1)
  end function

  integer function applied(f, n)
    interface
      integer function f(n)
        integer, intent(in) :: n
      end function
    end interface
    integer :: n
    applied = f(n=n)
  end function

  subroutine count_up(count)
    integer, intent(out) :: count
    integer :: state = 0
    state = state + 1
    total = total + state
    count = state
  end subroutine

  subroutine spoil(n)
    integer, value :: n
    n = 0
  end subroutine

  integer function triangle(n)
    integer :: n
    integer, external :: nested
    triangle = nested(n)
  end function
end program

recursive integer function nested(n) result(sum)
  integer :: n, own
  own = n
  sum = 0
  if (n > 0) sum = below()
contains
  recursive integer function below()
    below = nested(own - 1)
    below = below + own
  end function
end function
