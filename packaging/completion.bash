# Bash completion for osscand, ossinstr and ossprof. Commands, options and their values are read
# from --help, so they are those of the installed version. With no match, bash offers file names.

# Prints the values that an option takes, from its line of the help.
_oss_values() {
    local option=$1 placeholder description
    read -r placeholder description < <(sed -n "s/^  \(-., \)\?$option=//p")
    case $option:$placeholder in
    --host:* | --device:*)
        grep -ls "\"kind\": \"${option#--}\"" "${BASH_SOURCE[0]%/*}"/../../offload-scout/machines/* |
            sed 's,.*/,,; s/\.json$//'
        ;;
    *:FORMAT | *:VIEW | *:MODE | --api:* | --regions:*)
        # The description lists them, with asides in parentheses or after "for".
        sed -E 's/ \([^)]*\)//g; s/, for [^,]*//g; s/(,| or )/\n/g' <<<"$description" |
            awk 'NF { print $NF }'
        ;;
    *) tr '|' '\n' <<<"$placeholder" | grep '^[a-z]' ;;
    esac
}

_oss_complete() {
    local program=$1 word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    local commands command=() help start='' offers=''
    COMPREPLY=()
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0
    # Bash makes three words of --option=value.
    [[ $word != = ]] || word=
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    commands=$("$program" --help 2>/dev/null | sed -n "s/^  ${program##*/} \([a-z]\+\) .*/\1/p" | sort -u)
    ((COMP_CWORD == 1)) || ! grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands" || command=("${COMP_WORDS[1]}")
    help=$("$program" "${command[@]}" --help 2>/dev/null)

    if [[ $word == -* ]]; then
        offers=$(sed -n 's/^  \(-., \)\?\(--[a-z0-9-]*\).*/\2/p' <<<"$help")
    elif [[ $option =~ ^--[a-z0-9-]+$ && $help == *"$option="* ]]; then
        offers=$(_oss_values "$option" <<<"$help")
        [[ $word != *,* ]] || start=${word%,*},
    elif [[ ${program##*/} == ossinstr && $word != */* && ${COMP_WORDS[*]:1:COMP_CWORD-1} =~ ^(--[a-z-]+ ?)*$ ]]; then
        offers=$(compgen -c -- "$word" | grep -E '^(cc|c\+\+|gcc|g\+\+|clang(\+\+)?|nvcc|mpi(cc|cxx))(-[0-9]+)?$')
    elif ((COMP_CWORD == 1)); then
        offers=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -P "$start" -W "$offers" -- "${word#"$start"}")
    # The first word of osscand and ossinstr may be a source file too.
    if ((COMP_CWORD == 1 && ${#COMPREPLY[@]})) && [[ $word != -* && ${program##*/} != ossprof ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -o default -o filenames -F _oss_complete osscand ossinstr ossprof
