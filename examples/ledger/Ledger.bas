Attribute VB_Name = "Ledger"
Option Explicit

' What was posted in one month.
Public Type Total
    count As Long
    amount As Currency
End Type

Public title As String
Public entries As Long
Public openAccounts As Long
Public totals(FIRST_MONTH To LAST_MONTH) As Total

' Adds an amount to an account, and to its month's total.
Public Sub Post(ByVal target As Account, ByVal period As Long, ByVal amount As Currency)
    target.Deposit amount
    Tally totals(period), amount
    entries = entries + 1
End Sub

Public Function OpenAccount(ByVal owner As String) As Account
    Dim opened As Account
    Set opened = New Account
    opened.Owner = owner
    Set OpenAccount = opened
End Function

Private Sub Tally(ByRef bucket As Total, ByVal amount As Currency)
    bucket.count = bucket.count + 1
    bucket.amount = bucket.amount + amount
End Sub
