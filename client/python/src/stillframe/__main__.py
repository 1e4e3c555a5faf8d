try:
    from stillframe._native import main
except ImportError as refusal:
    raise SystemExit(f"python -m stillframe: {refusal}") from None

main()
