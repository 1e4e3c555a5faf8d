' Questions about values.

Public Enum VbVarType
    vbEmpty = 0
    vbNull = 1
    vbInteger = 2
    vbLong = 3
    vbSingle = 4
    vbDouble = 5
    vbCurrency = 6
    vbDate = 7
    vbString = 8
    vbObject = 9
    vbError = 10
    vbBoolean = 11
    vbVariant = 12
    vbDataObject = 13
    vbDecimal = 14
    vbByte = 17
    vbLongLong = 20
    vbUserDefinedType = 36
    vbArray = 8192
End Enum

Public Enum VbTriState
    vbUseDefault = -2
    vbTrue = -1
    vbFalse = 0
End Enum

Public Function Array(ParamArray ArgList()): End Function
Public Function Erl() As Long: End Function
Public Function Err() As ErrObject: End Function
Public Function IsArray(VarName) As Boolean: End Function
Public Function IsDate(Expression) As Boolean: End Function
Public Function IsEmpty(Expression) As Boolean: End Function
Public Function IsError(Expression) As Boolean: End Function
Public Function IsMissing(ArgName) As Boolean: End Function
Public Function IsNull(Expression) As Boolean: End Function
Public Function IsNumeric(Expression) As Boolean: End Function
Public Function IsObject(Expression) As Boolean: End Function
Public Function LBound(ArrayName, Optional Dimension As Long = 1) As Long: End Function
Public Function RGB(Red As Integer, Green As Integer, Blue As Integer) As Long: End Function
Public Function TypeName(VarName) As String: End Function
Public Function UBound(ArrayName, Optional Dimension As Long = 1) As Long: End Function
Public Function VarType(VarName) As VbVarType: End Function
