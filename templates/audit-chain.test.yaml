cases:
  - name: every step passes at once
    path: [audit, fix, recheck]

  - name: a step that fails once is tried again
    steps:
      audit: [failed, completed]
      fix: [failed, completed]
      recheck: [failed, completed]
    path: [audit, audit, fix, fix, recheck, recheck]

  - name: audit keeps failing, so the run pauses
    steps: { audit: failed }
    path: [audit, audit]
    end: paused

  - name: fix keeps failing, so the run pauses
    steps: { fix: failed }
    path: [audit, fix, fix]
    end: paused

  - name: recheck rejects once, and the work goes back to fix
    steps: { recheck: [rejected, completed] }
    path: [audit, fix, recheck, fix, recheck]

  - name: recheck never passes, so the run pauses after 2 loops
    steps: { recheck: rejected }
    path: [audit, fix, recheck, fix, recheck, fix, recheck]
    end: paused

  - name: recheck gives no verdict, so nothing goes back
    steps: { recheck: crashed }
    path: [audit, fix, recheck, recheck]
    end: paused
