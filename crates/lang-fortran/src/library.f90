! The intrinsic functions that are loops, and the intrinsic modules.

module quod_library
  implicit none
contains
  elemental integer function compare(one, other)
    character(*), intent(in) :: one, other
    integer(8) :: at
    do at = 1, max(len(one, 8), len(other, 8))
      compare = code(one, at) - code(other, at)
      if (compare /= 0) return
    end do
    compare = 0
  end function

  ! The shorter of two texts is compared as if blanks followed it.
  pure integer function code(text, at)
    character(*), intent(in) :: text
    integer(8), intent(in) :: at
    code = 32
    if (at <= len(text, 8)) code = ichar(text(at:at))
  end function

  elemental integer function len_trim(text)
    character(*), intent(in) :: text
    do len_trim = len(text), 1, -1
      if (ichar(text(len_trim:len_trim)) /= 32) return
    end do
  end function

  pure function trim(text)
    character(*), intent(in) :: text
    character(len_trim(text)) :: trim
    trim = text
  end function

  elemental function adjustl(text)
    character(*), intent(in) :: text
    character(len(text)) :: adjustl
    adjustl = text(max(1, verify(text, ' ')):)
  end function

  elemental function adjustr(text)
    character(*), intent(in) :: text
    character(len(text)) :: adjustr
    adjustr = ' '
    adjustr(len(text) - len_trim(text) + 1:) = text
  end function

  pure function repeat(text, times)
    character(*), intent(in) :: text
    integer(8), intent(in) :: times
    character(len(text) * times) :: repeat
    integer(8) :: done
    do done = 0, times - 1
      repeat(done * len(text) + 1:(done + 1) * len(text)) = text
    end do
  end function

  ! The position that is looked at in this round, of so many.
  pure integer function position(round, rounds, back)
    integer, intent(in) :: round, rounds
    logical, intent(in), optional :: back
    position = round
    if (present(back)) position = merge(rounds + 1 - round, round, back)
  end function

  elemental integer function index(text, part, back)
    character(*), intent(in) :: text, part
    logical, intent(in), optional :: back
    integer :: round
    do round = 1, len(text) - len(part) + 1
      index = position(round, len(text) - len(part) + 1, back)
      if (text(index:index + len(part) - 1) == part) return
    end do
    index = 0
  end function

  pure integer function search(text, set, back, wanted)
    character(*), intent(in) :: text, set
    logical, intent(in), optional :: back
    logical, intent(in) :: wanted
    integer :: round
    do round = 1, len(text)
      search = position(round, len(text), back)
      if (index(set, text(search:search)) > 0 .eqv. wanted) return
    end do
    search = 0
  end function

  elemental integer function scan(text, set, back)
    character(*), intent(in) :: text, set
    logical, intent(in), optional :: back
    scan = search(text, set, back, .true.)
  end function

  elemental integer function verify(text, set, back)
    character(*), intent(in) :: text, set
    logical, intent(in), optional :: back
    verify = search(text, set, back, .false.)
  end function

  elemental integer(8) function rotate(bits, distance, width)
    integer(8), intent(in) :: bits, distance, width
    integer(8) :: field, left
    field = ibits(bits, 0, width)
    left = merge(distance + width, distance, distance < 0)
    rotate = ibits(ior(shiftl(field, left), shiftr(field, width - left)), 0, width)
    rotate = ior(ieor(bits, field), rotate)
  end function
end module

module iso_fortran_env
  integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8
  integer, parameter :: logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8
  integer, parameter :: real32 = 4, real64 = 8, real128 = 16
  integer, parameter :: error_unit = 0, input_unit = 5, output_unit = 6
  integer, parameter :: iostat_end = -1, iostat_eor = -2
  integer, parameter :: character_storage_size = 8, numeric_storage_size = 32, file_storage_size = 8
end module

module iso_c_binding
  integer, parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8
  integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8
  integer, parameter :: c_size_t = 8, c_intptr_t = 8, c_ptrdiff_t = 8
  integer, parameter :: c_float = 4, c_double = 8, c_long_double = 10
  integer, parameter :: c_float_complex = 4, c_double_complex = 8, c_bool = 1, c_char = 1
  character, parameter :: c_null_char = achar(0), c_new_line = achar(10)
  type :: c_ptr
    integer(8) :: address
  end type
  type(c_ptr), parameter :: c_null_ptr = c_ptr(0)
end module
