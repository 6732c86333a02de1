program bounds
  type table
    integer :: plain(4)
    integer :: around(-2:2)
    integer :: grid(2,3)
    integer, allocatable :: grown(:)
  end type
  type(table) :: one
  one%plain = 1
  print *, one%plain
end program
