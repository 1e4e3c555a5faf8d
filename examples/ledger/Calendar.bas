Attribute VB_Name = "Calendar"
Option Explicit

Public Const FIRST_MONTH As Long = 1
Public Const LAST_MONTH As Long = 12

Public Function IsQuarterEnd(ByVal period As Long) As Boolean
    IsQuarterEnd = (period Mod 3 = 0)
End Function
