' Addresses, for calls to external procedures.

Public Function ObjPtr(Ptr As Object) As LongPtr: End Function
Public Function StrPtr(Ptr As String) As LongPtr: End Function
Public Function VarPtr(Ptr) As LongPtr: End Function
