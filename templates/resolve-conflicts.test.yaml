inputs: { files: CHANGELOG.md }
cases:
  - name: every step passes at once
    path: [resolve, markers, audit]

  - name: resolve keeps failing, so the run pauses
    steps: { resolve: failed }
    path: [resolve, resolve, resolve]
    end: paused

  - name: markers are left once, and the work goes back to resolve
    steps: { markers: [failed, completed] }
    path: [resolve, markers, resolve, markers, audit]

  - name: markers are always left, so the run pauses after 2 loops
    steps: { markers: failed }
    path: [resolve, markers, resolve, markers, resolve, markers]
    end: paused

  - name: audit rejects once, and the work goes back to resolve
    steps: { audit: [rejected, completed] }
    path: [resolve, markers, audit, resolve, markers, audit]

  - name: audit never passes, so the run pauses after 2 loops
    steps: { audit: rejected }
    path: [resolve, markers, audit, resolve, markers, audit, resolve, markers, audit]
    end: paused

  - name: audit gives no verdict, so nothing goes back
    steps: { audit: crashed }
    path: [resolve, markers, audit, audit]
    end: paused
