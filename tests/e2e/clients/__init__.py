"""The clients as their users get them: installed, and over each transport."""
