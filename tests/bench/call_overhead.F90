! The ping-pong of call_overhead.cpp, through the mpi_f08 module.
program call_overhead
  use mpi_f08
  implicit none
  integer, parameter :: trips = 1000
  integer :: rank, round
  double precision :: bare, wrapped

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  do round = 1, 100
    if (mod(round, 2) == 0) bare = ping_pong(.false.)
    wrapped = ping_pong(.true.)
    if (mod(round, 2) == 1) bare = ping_pong(.false.)
    if (rank == 0) print '(a, 2f14.2)', 'round', bare, wrapped
  end do
  call MPI_Finalize()

contains

  double precision function ping_pong(wraps)
    logical, intent(in) :: wraps
    double precision :: hops, start
    integer :: hop

    hops = 0
    start = PMPI_Wtime()
    do hop = 0, 2 * trips - 1
      if (mod(hop, 2) == rank) then
        hops = hops + 1
        if (wraps) call MPI_Send(hops, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD)
        if (.not. wraps) call PMPI_Send(hops, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD)
      else if (wraps) then
        call MPI_Recv(hops, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      else
        call PMPI_Recv(hops, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      end if
    end do
    ping_pong = (PMPI_Wtime() - start) * 1d9 / (2 * trips)
    if (nint(hops) /= 2 * trips) error stop 3
  end function
end program
