#!/bin/sh
# A server that is cheap enough to run by the dozen. It answers `quick` and never `hang`.
while read -r line; do
    id=${line#*\"id\":}
    case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"tiny","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"quick"},{"name":"hang"}]}' ;;
    *'"quick"'*) result='{"content":[]}' ;;
    *'"hang"'*) echo hang >>"$JOURNAL" && continue ;;
    *) continue ;;
    esac
    echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":$result}"
done
