#!/bin/bash
# The first process of a simulated Pi, in mount and process namespaces of its own.
#   boot.sh FOLDER SITE_PACKAGES BYTECODE
set -eu
pi=$1
mount --bind -o ro "$2" "$pi/opt/lent"
mount --bind "$3" "$pi/opt/bytecode"
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$pi/etc,workdir=$pi/work" /etc
cd /
for folder in boot home opt root run usr/local var; do
    mount --rbind "$pi/$folder" "/$folder"
done
if ! id installer 2>/dev/null; then
    useradd --create-home --skel /var/empty --shell /bin/sh --groups sudo installer
    echo "127.0.0.1 $(hostname)" >/usr/local/hosts # or sudo would ask a name server
    echo "installer:$(cat /root/password)" | chpasswd --crypt-method SHA256
    install -d -m 700 -o installer /home/installer/.ssh
    install -m 600 -o installer /root/laptop.pub /home/installer/.ssh/authorized_keys
    sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth
    sed -i '/pam_motd\|pam_loginuid\|pam_systemd/d' /etc/pam.d/sshd /etc/pam.d/common-session
fi
mount --bind /usr/local/hosts /etc/hosts
mkdir -p /run/sshd
touch /run/booted
while :; do sleep 1000 & wait; done # it reaps the orphans
