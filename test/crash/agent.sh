# An agent, command or verify that keeps its own record: sh agent.sh RECORD ROLE
# Each line is "WHAT STEP SERIAL PID …". Its answer carries a token, and it notes every token that it is shown.
record=$1 role=${2:-$ROLE} driver=$PPID
serial=${WFE_ATTEMPT##*-}
who="$WFE_STEP $serial $$"
token="@$serial.$$@"
shown=$(grep -oE '@[0-9]+\.[0-9]+@|flaked')

outcome=completed words=done
case "$role $ROUND $shown" in
  "judge 0 "*) outcome=rejected ;;
  flaky*flaked*) ;;
  flaky*) outcome=failed words=flaked ;;
  large*) words=$(printf '%20000s' large) ;;
esac
echo start "$who" "$role/$ROUND/$outcome" "$DRIVER" $shown >>"$record"

# A tool that it never stops: the engine must. Once orphaned, the tool is slow to die.
(
  trap 'kill -0 $driver || { sleep 0.05; echo beat "$who" >>"$record"; }; exit' TERM
  while echo beat "$who" >>"$record"; do sleep 0.1; done
) >/dev/null 2>&1 &

sleep "0.0$(($$ % 4 + 1))"
echo end "$who" >>"$record"
case $role in
  list) echo "[\"$token\", \"b\", \"c\"]" ;;
  command | verify) echo "$token" ;;
  *) echo "{\"outcome\": \"$outcome\", \"summary\": \"$words $token\", \"cost_usd\": 1}" ;;
esac
