' Arithmetic.

Public Function Abs(Number): End Function
Public Function Atn(Number As Double) As Double: End Function
Public Function Cos(Number As Double) As Double: End Function
Public Function Exp(Number As Double) As Double: End Function
Public Function Log(Number As Double) As Double: End Function
Public Sub Randomize(Optional Number): End Sub
Public Function Rnd(Optional Number) As Single: End Function
Public Function Round(Number, Optional NumDigitsAfterDecimal As Long): End Function
Public Function Sgn(Number): End Function
Public Function Sin(Number As Double) As Double: End Function
Public Function Sqr(Number As Double) As Double: End Function
Public Function Tan(Number As Double) As Double: End Function
