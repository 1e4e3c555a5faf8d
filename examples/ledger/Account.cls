VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "Account"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
Option Explicit

Public Owner As String
Private funds As Currency

Public Property Get Balance() As Currency
    Balance = funds
End Property

Public Sub Deposit(ByVal amount As Currency)
    funds = funds + amount
End Sub

Private Sub Class_Initialize()
    Ledger.openAccounts = Ledger.openAccounts + 1
End Sub

Private Sub Class_Terminate()
    Ledger.openAccounts = Ledger.openAccounts - 1
    Debug.Print Owner & " closes with " & funds
End Sub
