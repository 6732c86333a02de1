! Arrays and strings with values that tests/value/bounds.bats knows.
module arrays
  type point
    integer :: x
    real, allocatable :: weights(:)
  end type
contains
  subroutine show(open, grid, n, auto, name, p)
    integer :: open(:), grid(0:,:), n, auto(2:n,n)
    character(len=*) :: name
    type(point) :: p
    integer :: low(-2:2)
    integer, allocatable :: heap(:,:), never(:), none(:)
    character(len=5) :: fixed
    character(len=:), allocatable :: grown
    complex :: z
    allocate(heap(-1:0,2), none(0))
    heap = reshape([1,2,3,4], [2,2])
    low = [1,2,3,4,5]; fixed = 'abc'; grown = 'grown'; z = (1.5,-2)
    if (allocated(never)) print *, open, grid, auto, name, p%x ! filled
  end subroutine
end module

program main
  use arrays
  integer :: a(8) = [1,2,3,4,5,6,7,8]
  integer :: g(2,3) = reshape([11,21,12,22,13,23], [2,3])
  type(point) :: p
  p%x = 4
  p%weights = [0.5, 1.5]
  call show(a(8:1:-2), g, 3, g, 'hello', p)
end program
