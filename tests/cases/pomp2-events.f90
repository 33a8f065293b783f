! Constructs, a user region and a lock, for opari2 to instrument.
program events
  use omp_lib
  implicit none
  integer :: i, total
  integer(omp_lock_kind) :: lock
  real :: a(10)
  total = 0
  call omp_init_lock(lock)
!$pomp inst begin(summing)
!$omp parallel do reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
!$pomp inst end(summing)
!$omp parallel
!$omp workshare
  a = 1
!$omp end workshare
!$omp single
!$omp task
  total = total + 1
!$omp end task
!$omp end single
  call omp_set_lock(lock)
  total = total + 10
  call omp_unset_lock(lock)
!$omp end parallel
  print '(I0)', total + int(sum(a))
end program
