C     Each check holds under gfortran too. The program must reach its
*     last statement.
      PROGRAM OLD                                                       OLD00010
      IMPLICIT DOUBLE PRECISION (D), LOGICAL (L)
      PARAMETER (N = 3, M = N * 2)
      DIMENSION IA(N,2), IB(M), IC(4), KS(2)
      CHARACTER*4 WORD, PAIR(2)*2
      INTEGER*2 HALF(2)
      REAL*8 D1
      EQUIVALENCE (IA, IB), (IB(6), IC(2)), (WORD, PAIR), (HALF, K)
      COMMON /SHARED/ X, IV(3), D2 // IBLANK
      EXTERNAL IADD
      DATA IB /2*1, 2, 3*4/, WORD /'AB''D'/
      DATA (KS(I), I = 2, 1, -1) /-5, +6/
      SQUARE(Y) = Y * Y + X
      IF (IA(3,1) .NE. 2 .OR. IC(1) .NE. 4 .OR. KS(1).NE.6) STOP 1
      IF (PAIR(2) .NE. '''D' .OR. IV(2) .NE. 20) STOP 2
      K = 65537 * 2
      IF (HALF(1) + HALF(2) .NE. 4) STOP 3
      IF (SQUARE(3.) .NE. 10.5 .OR. 1.EQ.2) STOP 4
      D O 10 I = 1.5
      IF (DO10I .NE. 1.5D0) STOP 5
      I SUM = 0
      DO 20 I = 1, N
      DO 20 J = 1, I
         IF (J .EQ. 2) GO TO 20
         ISUM = ISUM +
C        A comment may stand between continued lines.
     &      I * J
   20 CONTINUE
      IF (ISUM - 15) 30, 40, 30
   30 STOP 6
   40 GO TO (30, 50, 30), ISUM - 13
      STOP 7
   50 CALL TOUCH (IA(2,1), 2)
      IF (IB(3) .NE. 3 .OR. IV(3) .NE. 31 .OR. IBLANK .NE. 8) STOP 8
      D1 = DSQRT(D2) + DBLE(IFIX(2.9)) + AMAX1(1., 2.) + IABS(-1)
      LOK = D1 .EQ. 9 .EQV. .TRUE.
      IF (.NOT. LOK) STOP 9
      IF (ICALL(IADD, 4) .NE. 5 .OR. ICALL(IADD, 4) .NE. 6) STOP 10
	CALL SAME (K, K)
	IF (K .NE.
	1 2) STOP 11
      WRITE (6, 60) (IB(I), I = 1, M), WORD
   60 FORMAT (1X, 6I3, 3H IT, A)
      IF (I .NE. 7) STOP 12
      ERROR STOP 'the end'
      END

      BLOCK DATA
      COMMON /SHARED/ X, IV(3), D
      DOUBLE PRECISION D
      DATA X, IV, D /1.5, 10, 20, 30, 16D0/
      END

      SUBROUTINE TOUCH (IX, N)
      INTEGER IX(*)
      COMMON /SHARED/ SKIP(3), LAST
      COMMON NAMELESS
      IX(N) = IX(N) + 1
      LAST = LAST + 1
      NAMELESS = 8
      RETURN
      END

      FUNCTION ICALL (IF, N)
      ICALL = IF(N)
      END

      INTEGER FUNCTION IADD (N)
      SAVE KOUNT
      DATA KOUNT /0/
      KOUNT = KOUNT + 1
      IADD = N + KOUNT
      END

      SUBROUTINE SAME (I, J)
      I = 1
      I = I + J
      END
