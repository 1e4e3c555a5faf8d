' Characters, colours and the first number for a program's own errors.

Public Const vbBack As String = Chr(8)
Public Const vbCr As String = Chr(13)
Public Const vbCrLf As String = Chr(13) & Chr(10)
Public Const vbFormFeed As String = Chr(12)
Public Const vbLf As String = Chr(10)
Public Const vbNewLine As String = vbCrLf
Public Const vbNullChar As String = Chr(0)
Public Const vbNullString As String = ""
Public Const vbTab As String = Chr(9)
Public Const vbVerticalTab As String = Chr(11)

Public Const vbBlack As Long = &H0&
Public Const vbRed As Long = &HFF&
Public Const vbGreen As Long = &HFF00&
Public Const vbYellow As Long = &HFFFF&
Public Const vbBlue As Long = &HFF0000
Public Const vbMagenta As Long = &HFF00FF
Public Const vbCyan As Long = &HFFFF00
Public Const vbWhite As Long = &HFFFFFF

Public Const vbObjectError As Long = &H80040000
