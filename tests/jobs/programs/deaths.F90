! Rank 1 dies as its argument says. BINDING picks mpif.h (1), the mpi module (2) or mpi_f08 (3).
program deaths
  use, intrinsic :: iso_c_binding
#if BINDING == 3
  use mpi_f08
#elif BINDING == 2
  use mpi
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
#if BINDING == 3
  type(MPI_Request) :: request
#else
  integer :: request
#endif
  integer :: rank, error, total(1)
  integer, pointer, contiguous :: wild(:)
  character(len=32) :: scenario

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, scenario)
  call c_f_pointer(transfer(2_c_intptr_t**40, c_null_ptr), wild, [8])
  total = rank
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Ibarrier(MPI_COMM_WORLD, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)

  if (scenario == 'healthy' .and. rank == 0) print '(a, i0)', 'sum ', total(1)
  if (rank == 1) then
    select case (scenario)
    case ('segv')
      wild(1) = 1  ! @crash
    case ('wild_buffer')
      call MPI_Isend(wild, 8, MPI_INTEGER, 0, 7, MPI_COMM_WORLD, request, error)  ! @send
    case ('mpi_abort')
      call MPI_Abort(MPI_COMM_WORLD, 7, error)  ! @mpi-abort
    case ('bad_rank')
      call MPI_Send(total, 1, MPI_INTEGER, 99, 0, MPI_COMM_WORLD, error)  ! @bad-rank
    case ('exit_status')
      call exit(3)  ! @exit
    end select
  end if
  call MPI_Barrier(MPI_COMM_WORLD, error)  ! @barrier
  call MPI_Finalize(error)
end program
